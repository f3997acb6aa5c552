"""Loading against a hub that is down, silent, or has moved on."""

import json
import shutil
import subprocess
import sys

import pytest
import transformers
from click.testing import CliRunner
from huggingface_hub import hf_hub_download
from PIL import Image
from tokenizers import Tokenizer, models
from transformers import AutoModel, AutoTokenizer

from synth.cli import main
from synth.core import hub as real_hub
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained, recorded_revisions
from synth.vision.matching import Matcher
from tests.stand_in_hub import OUTAGES, stand_in_hub

pytestmark = pytest.mark.slow
NAME = "someone/siglip"
TINY = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


@pytest.fixture
def hub(tmp_path):
    with stand_in_hub(tmp_path / "cache") as hub:
        yield hub


@pytest.fixture
def publish(hub, tmp_path):
    """A tiny SigLIP, which gives every text the log-odds `bias`."""

    def publish(bias):
        vision = {**TINY, "image_size": 16, "patch_size": 8}
        network = transformers.SiglipModel(
            transformers.SiglipConfig(text_config={**TINY, "vocab_size": 4}, vision_config=vision)
        )
        network.logit_bias.data.fill_(bias), network.logit_scale.data.fill_(-20)
        network.save_pretrained(folder := tmp_path / "model")
        words = Tokenizer(models.WordLevel({"<pad>": 0, "a": 1, "b": 2, "c": 3}, "<pad>"))
        transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>").save_pretrained(folder)
        (folder / "pytorch_model.bin").write_bytes(b"never wanted")
        return hub.publish(NAME, folder)

    return publish


def bias_of(*revisions):
    source = Pretrained(NAME, recorded={NAME: list(revisions)})
    assert len(source.part(AutoTokenizer)) == 4
    return source.network(AutoModel).logit_bias.item()


@pytest.mark.parametrize("outage", [*OUTAGES, None])
def test_a_cached_model_loads_with_no_request(hub, publish, outage):
    first = publish(1)
    assert bias_of() == 1 and not any("pytorch_model" in path for path in hub.requests)
    publish(2)
    hub.outage, hub.requests = outage, []
    assert (bias_of(), bias_of(first), Pretrained(NAME).revisions()) == (1, 1, {NAME: [first]})
    assert hub.requests == []


@pytest.mark.parametrize("outage", OUTAGES)
def test_with_nothing_cached_one_request_shows_that_the_hub_is_down(hub, outage):
    hub.outage = outage
    answer = "answers with error 503" if outage == "503" else "does not answer"
    with pytest.raises(UserError, match=f"it is not on this machine, and {hub.url} {answer}. Check the connection"):
        bias_of()
    # The hub's client may add a request of its own, once a day.
    assert sum(NAME in path for path in hub.requests) == 1 and Pretrained(NAME).revisions() == {}


def test_the_last_recorded_revision_is_fetched_and_is_no_update(hub, publish):
    first, second, _ = map(publish, (1, 2, 3))
    assert bias_of() == 3
    assert (bias_of(second, first), bias_of(first, second), bias_of()) == (1, 2, 3)


def test_a_revision_that_is_gone_is_not_replaced_by_another(hub, publish):
    publish(1)
    bias_of()
    with pytest.raises(UserError, match=f"its revision {'0' * 40} is not on this machine.*no longer has that revision"):
        bias_of("0" * 40)
    with pytest.raises(UserError, match="synth update") as refusal:
        bias_of("0" * 40)
    assert "synth" not in refusal.value.cause.replace(str(real_hub.repository(NAME)), "")  # all that the app shows


def test_another_program_that_only_looks_at_the_newest_revision_changes_nothing(hub, publish):
    publish(1)
    bias_of()
    publish(2)
    hf_hub_download(NAME, "config.json")
    hub.outage = "503"
    assert bias_of() == 1


@pytest.mark.parametrize("harm", ["cut", "no tokenizer"])
def test_only_what_is_wrong_in_the_cache_is_fetched_again(hub, publish, harm):
    folder = real_hub.snapshot(NAME, publish(1))
    bias_of()
    files = [folder / "model.safetensors"] if harm == "cut" else sorted(folder.glob("tokenizer*"))
    for file in files:
        file.write_bytes(file.read_bytes()[:-40]) if harm == "cut" else file.unlink()
    hub.outage = "503"
    with pytest.raises(UserError, match="answers with error 503") as refusal:
        bias_of()
    assert "delete" not in str(refusal.value).lower()
    hub.outage, hub.requests = None, []
    assert bias_of() == 1
    assert {path.rpartition("/")[2] for path in hub.requests if "/resolve/" in path} == {file.name for file in files}


def test_a_workspace_goes_on_with_its_judge_until_it_is_updated(hub, publish, tmp_path):
    (root := tmp_path / "workspace").mkdir()
    (root / "psnoc.toml").write_text("format = 1\n")

    def judged(text):
        return Matcher(NAME, "cpu", root).log_odds(Image.new("RGB", (9, 9)), [text])[0]

    def update(*arguments):
        return CliRunner().invoke(main, ["update", "--workspace", str(root), *arguments], catch_exceptions=False)

    first = publish(1)
    assert judged("a") == 1
    second = publish(2)
    shutil.rmtree(hub.cache)
    assert bias_of() == 2  # as on another machine, which has only the newest
    assert (judged("a"), judged("b"), recorded_revisions(root)) == (1, 1, {NAME: [first]})

    hub.outage = "503"
    assert "could not be updated" in update().stderr and recorded_revisions(root) == {NAME: [first]}
    hub.outage = None
    assert json.loads(update("--json").stdout) == [{"model": NAME, "before": first, "now": second}]
    assert (judged("a"), judged("c")) == (2, 2)
    assert "up to date" in update(NAME).stdout and recorded_revisions(root) == {NAME: [first, second]}


def test_a_process_loads_each_revision_once(hub, publish, tmp_path, monkeypatch):
    publish(1)
    network, loads = Pretrained.network, []
    monkeypatch.setattr(Pretrained, "network", lambda *arguments: loads.append(1) or network(*arguments))
    for text in "abc":
        Matcher(NAME, "cpu", tmp_path).log_odds(Image.new("RGB", (9, 9)), [text])
    assert len(loads) == 1


@pytest.mark.parametrize("text", ["{", '{"a/b": []}', "[" * 9999])
def test_a_damaged_record_is_named(tmp_path, text):
    (tmp_path / "pretrained.json").write_text(text)
    with pytest.raises(UserError, match=r"pretrained\.json is damaged"):
        recorded_revisions(tmp_path)


def test_revisions_need_no_large_library():
    code = "import sys, synth.core.pretrained as p; p.Pretrained('a/b').revisions(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "synth.core.hub" in modules and not {"torch", "transformers"} & set(modules)
