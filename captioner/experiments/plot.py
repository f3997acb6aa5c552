"""An experiment's rows, with their intervals, their seeds and the paper's figures."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from captioner.experiments.markdown import METRICS, WITH_INTERVAL, Json, marked

OURS, THEIRS = "#0072b2", "#d55e00"


def plot_rows(rows: Sequence[Json], path: Path) -> None:
    figure = Figure(figsize=(10, 1.2 + 0.32 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(WITH_INTERVAL), sharey=True)
    legend = {}
    for axes, metric in zip(panels, WITH_INTERVAL, strict=True):
        for place, row in enumerate(rows):
            score = row["scores"][metric]
            axes.plot(score["interval"], [place, place], color=OURS)
            (legend["Ours, with its 95% interval"],) = axes.plot(score["value"], place, "o", color=OURS)
            if len(seeds := score["by_seed"]) > 1:
                (legend["One seed"],) = axes.plot(seeds, [place] * len(seeds), "|", color="black")
            if row["paper"] and metric in row["paper"]:
                (legend["The paper's, on full COCO"],) = axes.plot(row["paper"][metric], place, "x", color=THEIRS)
        axes.set_title(METRICS[metric], loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(rows)), [marked(row) for row in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.legend(list(legend.values()), list(legend), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=100, metadata={"Software": None})
