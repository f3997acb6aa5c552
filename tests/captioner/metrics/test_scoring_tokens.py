import json
import shutil
import subprocess
from pathlib import Path

import pytest

from captioner.metrics.tokens import scoring_tokens

AS_STANFORD = {
    "A man's dog isn't here, it's gone.": "a man 's dog is n't here it 's gone",
    'The dogs\' "new" black-and-white t-shirt...': "the dogs new black-and-white t-shirt",
    "A bus (red) at 12:30 p.m. on Main St. today": "a bus -lrb- red -rrb- at 12:30 p.m. on main st. today",
    "A washer/dryer for $1,000.50 -- 5% off!": "a washer/dryer for $ 1,000.50 5 % off",
    "Cats,dogs;birds: cannot fly at 5 o'clock": "cats dogs birds can not fly at 5 o'clock",
    "Fish & chips in the 1950's": "fish & chips in the 1950 's",
    "": "",
}


@pytest.mark.parametrize(("caption", "tokens"), AS_STANFORD.items())
def test_tokens(caption, tokens):
    assert scoring_tokens(caption) == tokens.split()


@pytest.mark.parametrize(
    "caption",
    [
        *(f'The chef\'s{gap}"cafe" sign' for gap in ["\n", "\r", "\r\n", "\t", "\u2028", "|||", " ||| ", "\u00a0"]),
        'THE CHEF\'S "CAFE" SIGN',
        "The chef’s “cafe” sign",
        'The chef\'s "café" sign',
        '\ufeffThe chef\'s "cafe\u0301" sign',
    ],
)
def test_awkward_text_gives_the_clean_tokens(caption):
    assert scoring_tokens(caption) == ["the", "chef", "'s", "cafe", "sign"]


@pytest.mark.skipif(not shutil.which("java"), reason="needs Java")
@pytest.mark.slow
def test_tokens_equal_stanfords_on_real_captions(shared):
    ptb = pytest.importorskip("pycocoevalcap.tokenizer.ptbtokenizer")
    annotations = json.loads((shared / "metric-oracle/references.json").read_text())["annotations"]
    captions = [*AS_STANFORD, *(" ".join(row["caption"].split()) for row in annotations)]
    jar = Path(ptb.__file__).with_name(ptb.STANFORD_CORENLP_3_4_1_JAR)
    command = ["java", "-cp", jar, "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
    lines = subprocess.run(command, input="\n".join(captions), capture_output=True, text=True, check=True).stdout
    expected = [[token for token in line.split() if token not in ptb.PUNCTUATIONS] for line in lines.splitlines()]
    assert [scoring_tokens(caption) for caption in captions] == expected
