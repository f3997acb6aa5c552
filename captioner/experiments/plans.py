"""What an experiment is made of: stages to train, rows to score, and claims to test on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Split = Literal["val", "test"]


@dataclass(frozen=True)
class Stage:
    """One trained step. Without a parent it starts from random weights."""

    step: Literal["step1", "step2", "step3"]
    parent: "Stage | None" = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # nested like psnoc.toml, and on top of it
    pairs: str | None = None


class PaperFigures(NamedTuple):
    out_spice: float
    out_meteor: float
    out_cider: float
    f1: float
    in_spice: float
    in_meteor: float
    in_cider: float


@dataclass(frozen=True)
class Row:
    label: str
    stages: Sequence[Stage]  # one for each seed; the row is their mean
    paper: Mapping[Split, PaperFigures] = field(default_factory=dict)
    with_labels: bool = False  # decoded by CBS, which must name each photo's labels


@dataclass(frozen=True)
class Comparison:
    """The first row's score minus the second's, on the test split."""

    first: Row
    second: Row
    metric: str
    expected: Literal["higher", "lower", "same"] | None = None


@dataclass(frozen=True)
class Claim:
    text: str
    comparisons: Sequence[Comparison]


@dataclass(frozen=True)
class Plan:
    title: str
    rows: Sequence[Row]
    claims: Sequence[Claim] = ()
    differences: Sequence[Comparison] = ()
    splits: Sequence[Split] = ("test",)
    notes: Sequence[str] = ()
