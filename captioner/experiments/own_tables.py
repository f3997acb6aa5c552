"""Our own experiments: the recipes against each other, and the default pipeline against its baselines."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from captioner.experiments.lab import Lab
from captioner.experiments.plans import Comparison, Plan, Row
from captioner.experiments.stages import first_step, plain_scst, second_step, third_step
from captioner.training.selection import chosen
from synth.publishing.markdown import literal

SEEDS = range(3)
ALPHA_FACTORS = (0.5, 1, 2)
SURPLUS = 1.5  # times K: the pairs among which the least noisy are chosen
COMPARED = ("out_cider", "f1", "micro_f1", "in_cider")


def recipes(lab: Lab) -> Plan:
    k, equal = lab.settings.generate.k, _equal_counts(lab)
    surplus = lab.pairs("clean", round(k * SURPLUS))
    searched = [
        _with_best_alpha(lab, "paper", lab.pairs("paper"), equal),
        _with_best_alpha(lab, "clean", lab.pairs("clean"), equal),
        _with_best_alpha(lab, "clean, least noisy", surplus, equal, pairs_first="least-noisy"),
    ]
    rows = [row for row, _ in searched]
    return Plan(
        "Recipes",
        rows,
        differences=[Comparison(rows[later], rows[later - 1], metric) for later in (1, 2) for metric in COMPARED],
        notes=[
            f"Every row is `sol2`. Its pairs: {', '.join(f'{literal(name)} {n:,}' for name, n in equal.items())}. "
            f"The last row takes the least noisy by the cheap signals of {surplus[1].total():,} `clean` pairs.",
            "A seed covers all three steps; the pairs stay the same. α is chosen on validation with the first seed, by "
            "the checkpoint rule. Out-of-domain CIDEr and F1 there:",
            "\n".join(scores for _, scores in searched),
        ],
    )


def default(lab: Lab) -> Plan:
    pairs, _ = lab.pairs()
    firsts = [first_step(lab, seed) for seed in SEEDS]
    seconds = [second_step(first, pairs) for first in firsts]
    everything = first_step(lab, all_captions=True)
    ours = Row("I + II + III, the default", [third_step(second) for second in seconds])
    first = Row("I", firsts)
    paper, _ = _with_best_alpha(lab, "I + II + III, recipe paper", lab.pairs("paper"), _equal_counts(lab))
    complete, complete_scst = Row("All captions", [everything]), Row("All captions + SCST", [plain_scst(everything)])
    return Plan(
        "The default pipeline",
        [first, Row("I + II", seconds), ours, paper, complete, complete_scst],
        differences=[
            Comparison(ours, first, "out_cider"),
            Comparison(ours, first, "in_cider"),
            Comparison(ours, paper, "f1"),
            Comparison(ours, complete, "out_cider"),
            Comparison(ours, complete_scst, "out_cider"),
        ],
        notes=[
            "A seed covers all steps; the pairs stay the same. The all-captions rows have one seed. Recipe `paper` is "
            "the row of experiment `recipes`: it has its own best α, and no more pairs of an object than `clean` has."
        ],
    )


def _equal_counts(lab: Lab) -> dict[str, int]:
    """For each object, the pairs that both recipes reach."""
    both = lab.pairs("paper")[1] & lab.pairs("clean")[1]
    return {name: both[name] for name in lab.workspace.catalog.novel()}


def _with_best_alpha(
    lab: Lab, label: str, pairs: tuple[str, Counter[str]], most: Mapping[str, int], **step2: Any
) -> tuple[Row, str]:
    set_name, counts = pairs
    # A limit that cuts nothing is left out, so that the row shares its runs with the other experiments.
    limits = {name: limit for name, limit in most.items() if counts[name] > limit}
    seconds = [second_step(first_step(lab, seed), set_name, most_pairs=limits, **step2) for seed in SEEDS]
    alphas = [lab.settings.step3.alpha * factor for factor in ALPHA_FACTORS]
    tried = [lab.validation(third_step(seconds[0], variant="sol2", alpha=alpha)) for alpha in alphas]
    best = alphas[tried.index(chosen(tried))]
    scores = "; ".join(f"α {a:g}: {each.cider:.1f}, {each.f1:.1f}" for a, each in zip(alphas, tried, strict=True))
    row = Row(label, [third_step(second, variant="sol2", alpha=best) for second in seconds])
    return row, f"- {label}: {scores}. Chosen: {best:g}."
