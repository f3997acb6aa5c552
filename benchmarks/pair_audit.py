"""How many synthetic pairs are noisy, and whether the noise score finds them.

    python benchmarks/pair_audit.py draw WORKSPACE SET FOLDER --seed 1   # contact sheets, and labels.csv to fill in
    python benchmarks/pair_audit.py score WORKSPACE SET LABELS

The sheets show no scores, so that they cannot sway a verdict. A pair is noisy if the novel object cannot be
recognised, the old one still can, or any caption is ungrammatical or false of the picture.
"""

import csv
import random
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import click
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy.stats import binomtest, bootstrap, mannwhitneyu

from synth.workspace import Workspace

VERDICTS = ("good", "unrecognisable", "old-visible", "false-caption", "ungrammatical")
ON_A_SHEET, COLUMNS, WIDTH, PICTURE_HEIGHT, TEXT_HEIGHT = 6, 3, 416, 336, 140


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("workspace", type=Workspace.open)
@click.argument("set_name")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--seed", default=0)
@click.option("--each", default=12, help="Pairs for each object.")
def draw(workspace, set_name, folder, seed, each):
    """Draw a random sample of each object."""
    by_novel = defaultdict(list)
    for reviewed in workspace.pairs.pairs(set_name):
        by_novel[reviewed.pair.novel].append(reviewed.pair)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "labels.csv").open("w", newline="") as file:
        labels = csv.writer(file, lineterminator="\n")
        labels.writerow(["id", "verdict"])
        for novel, pairs in by_novel.items():
            sample = random.Random(f"{seed} {novel}").sample(pairs, min(each, len(pairs)))
            for start in range(0, len(sample), ON_A_SHEET):
                sheet = contact_sheet(workspace, sample[start : start + ON_A_SHEET])
                sheet.save(folder / f"{novel}-{start // ON_A_SHEET + 1}.png", compress_level=1)
            labels.writerows([pair.id, ""] for pair in sample)


@main.command()
@click.argument("workspace", type=Workspace.open)
@click.argument("set_name")
@click.argument("labels", type=click.File())
def score(workspace, set_name, labels):
    """Print the share of noisy pairs, and the noise score's AUROC."""
    pairs = {reviewed.pair.id: reviewed.pair for reviewed in workspace.pairs.pairs(set_name)}
    verdicts = {row["id"]: row["verdict"] for row in csv.DictReader(labels)}
    if unknown := set(verdicts.values()) - set(VERDICTS):
        raise click.ClickException(f"Unknown verdicts {sorted(unknown)}. Use {', '.join(VERDICTS)}.")
    if absent := verdicts.keys() - pairs.keys():
        raise click.ClickException(f"{len(absent)} labelled pairs are not in the set. Draw and label a new sample.")
    noisy = [pairs[pair_id] for pair_id, verdict in verdicts.items() if verdict != "good"]
    good = [pairs[pair_id] for pair_id, verdict in verdicts.items() if verdict == "good"]
    low, high = binomtest(len(noisy), len(verdicts)).proportion_ci(method="wilson")
    print(f"Noisy: {len(noisy)} of {len(verdicts)} (95%: {low:.0%} to {high:.0%})")
    print("By verdict:", dict(Counter(verdicts[pair.id] for pair in noisy)))
    print("By object:", dict(Counter(pair.novel for pair in noisy)))
    if min(len(noisy), len(good)) > 1:
        scores = [pair.noise for pair in noisy], [pair.noise for pair in good]
        low, high = bootstrap(scores, auroc, n_resamples=1000, method="percentile", random_state=0).confidence_interval
        print(f"AUROC of the noise score: {auroc(*scores):.3f} (95%: {low:.2f} to {high:.2f})")


def auroc(noisy, good):
    return mannwhitneyu(noisy, good).statistic / (len(noisy) * len(good))


def contact_sheet(workspace, pairs, columns=COLUMNS):
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 14)
    height = PICTURE_HEIGHT + TEXT_HEIGHT
    sheet = Image.new("RGB", (columns * (WIDTH + 8), -(-len(pairs) // columns) * height), "white")
    for index, pair in enumerate(pairs):
        left, top = index % columns * (WIDTH + 8), index // columns * height
        with Image.open(workspace.root / pair.image) as picture:
            sheet.paste(ImageOps.contain(picture, (WIDTH, PICTURE_HEIGHT)), (left, top))
        lines = [f"{index + 1}. {pair.id[:6]}: {pair.candidate} → {pair.novel}"]
        for caption in pair.captions:
            lines += textwrap.wrap(f"• {caption.text}", 42 if caption.text.isupper() else 54)
        ImageDraw.Draw(sheet).text((left, top + PICTURE_HEIGHT), "\n".join(lines), "black", font, spacing=1)
    return sheet


if __name__ == "__main__":
    main()
