"""Our own experiments: the recipes against each other, and the default pipeline against its baselines."""

from collections.abc import Mapping
from typing import Any

from captioner.experiments.lab import Lab
from captioner.experiments.plans import Comparison, Plan, Row
from captioner.experiments.stages import first_step, plain_scst, second_step, third_step
from captioner.training.selection import chosen

SEEDS = range(3)
ALPHA_FACTORS = (0.5, 1, 2)
SURPLUS = 1.5  # times K: the pairs among which the least noisy are chosen
COMPARED = ("out_cider", "f1", "micro_f1", "in_cider")


def recipes(lab: Lab) -> Plan:
    k = lab.settings.generate.k
    (paper, paper_counts), (clean, clean_counts) = lab.pairs("paper", k), lab.pairs("clean", k)
    surplus, surplus_counts = lab.pairs("clean", round(k * SURPLUS))
    equal = {name: min(paper_counts[name], clean_counts[name]) for name in lab.workspace.catalog.novel()}

    def cut(counts: Mapping[str, int]) -> dict[str, int]:
        return {name: most for name, most in equal.items() if counts[name] > most}

    searched = [
        _with_best_alpha(lab, "paper", paper, most_pairs=cut(paper_counts)),
        _with_best_alpha(lab, "clean", clean, most_pairs=cut(clean_counts)),
        _with_best_alpha(lab, "clean, least noisy", surplus, most_pairs=cut(surplus_counts), pairs_first="least-noisy"),
    ]
    rows = [row for row, _ in searched]
    return Plan(
        "Recipes",
        rows,
        differences=[Comparison(rows[later], rows[later - 1], metric) for later in (1, 2) for metric in COMPARED],
        notes=[
            f"Every row is `sol2`. Its pairs: {', '.join(f'{name} {count:,}' for name, count in equal.items())}. "
            f"The last row takes the least noisy by the cheap signals of {surplus_counts.total():,} `clean` pairs.",
            "A seed covers all three steps; the pairs stay the same. α is chosen on validation with the first seed, by "
            "the checkpoint rule. Out-of-domain CIDEr and F1 there:",
            *(scores for _, scores in searched),
        ],
    )


def default(lab: Lab) -> Plan:
    k = lab.settings.generate.k
    pairs, _ = lab.pairs(lab.settings.generate.recipe, k)
    firsts = [first_step(lab, seed) for seed in SEEDS]
    seconds = [second_step(first, pairs) for first in firsts]
    everything = [first_step(lab, seed, all_captions=True) for seed in SEEDS]
    ours = Row("I + II + III, the default", [third_step(second) for second in seconds])
    first = Row("I", firsts)
    paper = recipes(lab).rows[0]
    paper = Row("I + II + III, recipe paper", paper.stages)
    complete = Row("All captions", everything)
    complete_scst = Row("All captions + SCST", [plain_scst(stage) for stage in everything])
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
        notes=["A seed covers all steps; the pairs stay the same. Recipe `paper` is the row of experiment `recipes`."],
    )


def _with_best_alpha(lab: Lab, label: str, pairs: str, **step2: Any) -> tuple[Row, str]:
    seconds = [second_step(first_step(lab, seed), pairs, **step2) for seed in SEEDS]
    alphas = [lab.settings.step3.alpha * factor for factor in ALPHA_FACTORS]
    tried = [lab.validation(third_step(seconds[0], variant="sol2", alpha=alpha)) for alpha in alphas]
    best = alphas[tried.index(chosen(tried))]
    scores = "; ".join(f"α {a:g}: {each.cider:.1f}, {each.f1:.1f}" for a, each in zip(alphas, tried, strict=True))
    row = Row(label, [third_step(second, variant="sol2", alpha=best) for second in seconds])
    return row, f"- {label}: {scores}. Chosen: {best:g}."
