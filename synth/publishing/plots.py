"""The card's plots of counts and noise."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from synth.pairs.standing import Status

# These stay apart for colour-blind readers.
COLOURS: dict[Status, str] = {"accepted": "#0072b2", "unreviewed": "#b4bcc6", "flagged": "#d55e00"}
LONGEST_LABEL = 30


def plot_counts(by_novel: Mapping[str, Mapping[str, int]], path: Path) -> None:
    figure, axes = _blank(1.3 + 0.3 * len(by_novel), "Pairs of each novel object")
    places, left = np.arange(len(by_novel)), np.zeros(len(by_novel))
    for status, colour in COLOURS.items():
        counts = [statuses[status] for statuses in by_novel.values()]
        axes.barh(places, counts, 0.65, left, color=colour, label=status)
        left += counts
    axes.set_yticks(places, [name[:LONGEST_LABEL] for name in by_novel], parse_math=False)
    axes.invert_yaxis()
    axes.set(xlabel="Pairs", xlim=(0, 1.03 * max(left, default=1)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _save(figure, path)


def plot_noise(scores: Mapping[Status, Sequence[float]], path: Path) -> None:
    figure, axes = _blank(2.8, "Noise scores")
    series = [scores.get(status, []) for status in COLOURS]
    axes.hist(series, 20, range=(0, 1), stacked=True, color=list(COLOURS.values()), label=list(COLOURS), rwidth=0.9)
    axes.set(xlabel="Noise score (higher is more suspect)", ylabel="Pairs", xlim=(0, 1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _save(figure, path)


def _blank(height: float, title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _save(figure: Figure, path: Path) -> None:
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})
