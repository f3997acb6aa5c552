"""Records a workspace as a release stores it. Run it with that release installed, in an empty folder:

    python tests/released/pin.py OUT

OUT gets `workspace.tar.gz`, and `expected.json` with what the release reads in it. Every picture is drawn.
"""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import torch
import transformers
from PIL import Image, ImageDraw
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import captioner
import synth
from captioner.training import loop
from synth.demo.scenes import draw_dataset

# The preset is `small`, and supplies the rest.
SETTINGS = """
[generate]
donor_model = "none"
mask_model = "none"
judge_model = "none"
[features]
size = 56
grid = 2
[vectors]
width = 48
min_count = 1
[model]
hidden = 32
dropout = 0
attention = 8
[train]
save_every = 2
precision = "fp32"
[step1]
iterations = 250
batch = 16
rate = 0.01
[step2]
iterations = 60
batch = 16
[step3]
iterations = 4
batch = 8
"""
TUNED = {
    "vlm": {"model": "tiny", "rank": 8, "max_tokens": 16, "layers": ["q_proj", "v_proj", "o_proj", "up_proj"]},
    "photos": {"paired": 24, "partial": 4, "val": 4, "pairs": 4},
    "train": {"start_competes": False},
    "decoding": {"min_words": 5},
    "step1": {"iterations": 120, "batch": 4, "rate": 0.005},
    "step2": {"iterations": 6, "batch": 4},
    "step3": {"iterations": 2, "batch": 4},
}
TEMPLATE = (
    "{% for message in messages %}<turn>{{ message.role }}\n{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}</turn>{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)
REVIEWER = "pin"
ROOT = "/WORKSPACE"  # stands for the workspace's folder wherever a file holds it
MODIFIED = 1_700_000_000  # whole seconds, which an archive keeps exactly


def printed(*arguments):
    result = subprocess.run([sys.executable, "-m", *arguments, "--json"], stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout)


def make_tiny_base(folder):
    """A LLaVA with random weights, and a tokenizer learnt from the drawn captions."""
    captions = json.loads(Path("drawn/annotations/captions.json").read_bytes())["annotations"]
    special = ["<pad>", "<turn>", "</turn>", "<image>"]
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=450, special_tokens=special, initial_alphabet=alphabet)
    bpe.train_from_iterator([each["caption"] for each in captions], trainer)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=bpe, pad_token="<pad>", eos_token="</turn>")
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.LlavaConfig(
        text_config=transformers.Qwen2Config(
            **sizes, num_key_value_heads=2, vocab_size=len(tokenizer), initializer_range=0.2
        ),
        vision_config=transformers.CLIPVisionConfig(**sizes, image_size=32, patch_size=16),
        image_token_id=special.index("<image>"),
    )
    torch.manual_seed(0)
    transformers.LlavaForConditionalGeneration(config).save_pretrained(folder)
    transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        tokenizer,
        patch_size=16,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE,
    ).save_pretrained(folder)


def draw_toy(path, shape, colour, seed):
    """A toy robot or a rubber duck, somewhere on a floor."""
    rng, toy = Random(seed), Image.new("RGBA", (200, 200))
    pen = ImageDraw.Draw(toy)
    if shape == "robot":
        for part in ((70, 20, 130, 70), (55, 75, 145, 145), (25, 80, 50, 135), (150, 80, 175, 135)):
            pen.rounded_rectangle(part, 8, colour, "black", 3)
        for leg in (65, 107):
            pen.rectangle((leg, 148, leg + 28, 195), "grey", "black", 3)
            pen.ellipse((leg + 14, 34, leg + 14 + 14, 48) if leg < 100 else (107, 34, 121, 48), "white", "black", 2)
        pen.rectangle((78, 92, 122, 124), "white", "black", 2)
    else:
        pen.ellipse((20, 90, 170, 185), colour, "black", 3)
        pen.ellipse((90, 30, 165, 105), colour, "black", 3)
        pen.polygon([(160, 60), (198, 72), (160, 84)], "orangered")
        pen.ellipse((132, 52, 144, 64), "black")
        pen.arc((50, 110, 125, 160), 0, 180, "black", 3)
    photo = Image.new("RGB", (320, 256), tuple(rng.randint(170, 240) for _ in range(3)))
    ImageDraw.Draw(photo).rectangle((0, 190, 320, 256), tuple(rng.randint(90, 160) for _ in range(3)))
    toy = toy.rotate(rng.randint(-10, 10), Image.Resampling.BICUBIC).resize((rng.randint(170, 210),) * 2)
    photo.paste(toy, (rng.randint(30, 90), rng.randint(15, 40)), toy)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    photo.save(path, quality=85)


def teach_names(scenes):
    for number in range(3):
        draw_toy(f"lessons/bolt/{number}.jpg", "robot", "crimson", number)
        draw_toy(f"lessons/pip/{number}.jpg", "duck", "gold", 10 + number)
    draw_toy("lessons/private-not-bolt.jpg", "robot", "royalblue", 20)
    for number, (shape, colour) in enumerate([("duck", "teal"), ("duck", "purple"), ("robot", "seagreen")]):
        draw_toy(f"lessons/library/private-{number}.jpg", shape, colour, 30 + number)
    for number, scene in enumerate(scenes):
        shutil.copy(scene, f"lessons/library/private-scene-{number}.jpg")
    captioner.teach("Bolt", "lessons/bolt", kind="robot", device="cpu")
    captioner.teach("Bolt", not_photos="lessons/private-not-bolt.jpg", device="cpu")
    strict = {"names": {"threshold": 1}}  # drawn ducks are so alike that the others would pass for Pip
    captioner.teach("Pip", "lessons/pip", kind="duck", library="lessons/library", overrides=strict, device="cpu")


def caption_album(scenes):
    """Into a table and into .txt files. In each, the user then rewrites one caption of Bolt."""
    draw_toy("album/bolt.jpg", "robot", "crimson", 40)
    draw_toy("album/bolt-edited.jpg", "robot", "crimson", 41)
    draw_toy("album/trip/pip.jpg", "duck", "gold", 42)
    shutil.copy("lessons/private-not-bolt.jpg", "album/other-robot.jpg")
    shutil.copy(scenes[0], "album/trip/scene.jpg")
    for photo in Path("album").rglob("*.jpg"):
        os.utime(photo, (MODIFIED, MODIFIED))
    printed("captioner", "caption", "album", "--out", "album/captions.csv")
    printed("captioner", "caption", "album", "--txt")
    with Path("album/captions.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    next(row for row in rows if row["file"] == "bolt-edited.jpg")["caption"] = "Bolt, the day he came, at the café."
    with Path("album/captions.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    Path("album/bolt-edited.txt").write_text("Bolt, in my own words.\n")


def review(store):
    pairs = list(store.pairs())
    store.flag([pairs[0].pair.id, pairs[5].pair.id], "other", REVIEWER)
    store.accept([pairs[1].pair.id, pairs[5].pair.id], REVIEWER)
    store.verdicts.edit_caption(pairs[2].pair.id, pairs[2].captions[0].key, "A pizza at a café.", REVIEWER)
    store.verdicts.flag_caption(pairs[6].pair.id, pairs[6].captions[0].key, REVIEWER)


def stop_in_step3(workspace):
    """Leaves run `stopped` in the middle of a round, with its pseudo-labels in the saved state."""
    real, calls = loop.update, []

    def update(*arguments):
        calls.append(1)
        if len(calls) == 7:
            raise KeyboardInterrupt
        return real(*arguments)

    loop.update = update
    with suppress(KeyboardInterrupt):
        captioner.train(workspace, "step3", run="stopped", start_from="default:step2", device="cpu")
    loop.update = real


def remove_traces_of_the_machine(root):
    for folder in (*Path().glob("runs/*/*/curves"), Path(".jobs")):
        shutil.rmtree(folder, ignore_errors=True)
    for database in Path().glob("features/*/index.sqlite"):
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript("DELETE FROM files; VACUUM;")
    with closing(sqlite3.connect("cache/captions.sqlite")) as connection:
        moved = "CAST(replace(CAST({0} AS TEXT), :old, :new) AS BLOB)".format
        with connection:
            update = f"UPDATE entries SET destination = {moved('destination')}, photo = {moved('photo')}"
            connection.execute(update, {"old": str(root), "new": ROOT})
        connection.execute("VACUUM")
    with closing(sqlite3.connect("pairs.sqlite")) as connection:  # as if this process had ended
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for path in filter(Path.is_file, Path().rglob("*")):
        assert os.fsencode(root) not in path.read_bytes(), f"{path} holds the workspace's path"


def archived(member):
    return None if member.name.endswith(("-wal", "-shm")) else member.replace(uname="", gname="", deep=False)


def main(out):
    data = draw_dataset("drawn", photos=60)
    synth.init_workspace(".", data.coco, data.splits, data.novel, preset="small")
    with Path("psnoc.toml").open("a") as file:
        file.write(SETTINGS)
    workspace = synth.Workspace.open()
    synth.generate(workspace, k=6, workers=1)
    review(workspace.pairs)
    captioner.train(workspace, device="cpu")
    stop_in_step3(workspace)
    make_tiny_base("tiny")
    captioner.train(synth.Workspace.open(".", TUNED), run="tuned", family="vlm", device="cpu")
    photos = [str(photo.path.relative_to(workspace.root)) for photo in workspace.catalog.photos("test")]
    runs = ("default", "tuned")
    expected = {
        "check": printed("synth", "check"),
        "pairs": {"clean-0": printed("synth", "list")},
        "scores": {
            run: {s: captioner.evaluate(workspace, s, run=run, device="cpu", java=False) for s in ("step1", "step3")}
            for run in runs
        },
        "captions": {run: printed("captioner", "caption", *photos, "--run", run) for run in runs},
        "status": {run: printed("captioner", "status", "--run", run) for run in (*runs, "stopped")},
        "tuned_with": TUNED,
    }
    teach_names(photos[:2])
    caption_album(photos[2:])
    expected["names"] = printed("captioner", "names")
    expected["album"] = printed("captioner", "caption", "album")
    (out / "expected.json").write_text(json.dumps(expected, indent=1).replace(f"{workspace.root}/", "") + "\n")
    remove_traces_of_the_machine(workspace.root)
    with tarfile.open(out / "workspace.tar.gz", "w:gz") as archive:
        archive.add(".", filter=archived)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
