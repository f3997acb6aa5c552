"""The paper's Tables 5 to 8, with its figures and its five claims."""

from captioner.experiments.lab import Lab
from captioner.experiments.plans import Claim, Comparison, PaperFigures, Plan, Row, Split, Stage
from captioner.experiments.stages import ALL_CAPTIONS, first_step, plain_scst, second_step, third_step

TABLE_8_ITERATIONS = 49 / 40  # with synthetic pairs, against without


def _test(*figures: float) -> dict[Split, PaperFigures]:
    return {"test": PaperFigures(*figures)}


HEADLINE = _test(20.8, 28.0, 103.8, 85.9, 20.5, 27.7, 110.9)
ALL_CAPTIONS_ON_TEST = _test(21.0, 29.4, 110.2, 60.8, 20.6, 29.1, 109.6)


def baseline(lab: Lab) -> Plan:
    paired, everything = first_step(lab), first_step(lab, all_captions=True)
    first = Row("I", [paired], {"val": PaperFigures(19.4, 27.9, 66.7, 0.0, 19.5, 27.8, 107.8)})
    on_val = PaperFigures(20.6, 29.1, 107.1, 60.0, 20.7, 29.0, 109.0)
    complete = Row("All captions", [everything], {"val": on_val, **ALL_CAPTIONS_ON_TEST})
    first_scst = Row("I + SCST", [plain_scst(paired)])
    complete_scst = Row("All captions + SCST", [plain_scst(everything)])
    return Plan(
        "Baselines (the paper's Table 5)",
        [first, first_scst, Row("I, decoded with CBS", [paired], with_labels=True), complete, complete_scst],
        differences=[
            Comparison(after, before, metric)
            for after, before in ((first_scst, first), (complete_scst, complete))
            for metric in ("out_cider", "in_cider")
        ],
        splits=("val", "test"),
        notes=["SCST here is step III's `sol2` schedule with CIDEr-D alone, and without pseudo-labelled photos."],
    )


def ablation(lab: Lab) -> Plan:
    first = first_step(lab)
    pairs, counts = lab.pairs()
    second = second_step(first, pairs)
    third_of_pairs = second_step(first, pairs, most_pairs={name: -(-count // 3) for name, count in counts.items()})

    def with_xe(label: str, parent: Stage, labels: str, *figures: float) -> Row:
        return Row(label, [third_step(parent, variant="xe", pseudo_labels=labels)], _test(*figures))

    none_cbs = with_xe("I + III(CBS)", first, "cbs", 19.9, 28.1, 92.7, 60.8, 19.6, 27.8, 105.9)
    none = with_xe("I + III", first, "both", 19.4, 28.0, 86.9, 60.9, 19.1, 27.6, 105.5)
    some_cbs = with_xe("I + II(33%) + III(CBS)", third_of_pairs, "cbs", 20.2, 28.3, 92.4, 68.8, 19.8, 27.9, 106.7)
    some = with_xe("I + II(33%) + III", third_of_pairs, "both", 20.1, 28.0, 93.7, 69.1, 19.7, 27.7, 105.6)
    full_cbs = with_xe("I + II + III(CBS)", second, "cbs", 20.0, 28.3, 94.4, 74.1, 19.6, 27.6, 105.0)
    full = with_xe("I + II + III", second, "both", 20.1, 28.3, 96.5, 74.0, 19.7, 27.8, 105.0)
    sol1 = Row("sol1", [third_step(second, variant="sol1")])
    sol2 = Row("sol2", [third_step(second, variant="sol2")], HEADLINE)
    return Plan(
        "Ablation (the paper's Table 6)",
        [none_cbs, none, some_cbs, some, full_cbs, full, sol1, sol2],
        [
            Claim(
                "Two pseudo-labels give a higher CIDEr than CBS's alone, but only after step II.",
                [Comparison(full, full_cbs, "out_cider", "higher"), Comparison(none, none_cbs, "out_cider", "lower")],
            ),
            Claim(
                "More synthetic data gives higher out-of-domain scores.",
                [
                    Comparison(more, less, metric, "higher")
                    for more, less in ((some, none), (full, some))
                    for metric in ("out_cider", "f1")
                ],
            ),
            Claim("sol2's captions read better than sol1's.", [Comparison(sol2, sol1, "bad_endings", "lower")]),
        ],
        notes=[
            f"Step III is `xe` in the first six rows. Step II has {counts.total():,} pairs of recipe "
            f"`{lab.settings.generate.recipe}`; 33% is the first third of each object's.",
            "Of how captions read, only their endings are measured, and `sol2` strips the bad ones.",
        ],
    )


def seeds(lab: Lab) -> Plan:
    second = second_step(first_step(lab), lab.pairs()[0])
    first, *others = (
        Row(f"Seed {seed}", [third_step(second, seed, variant="sol2")], {} if number else HEADLINE)
        for number, seed in enumerate(range(lab.settings.train.seed, lab.settings.train.seed + 4))
    )
    comparisons = [Comparison(other, first, metric, "same") for other in others for metric in ("out_cider", "f1")]
    return Plan(
        "Step III with four seeds (the paper's Table 7)",
        [first, *others],
        [Claim("Step III gives the same result from different seeds.", comparisons)],
        notes=[
            "All rows are `sol2` from one step II checkpoint. The paper's three other seeds have an out-of-domain "
            "CIDEr of 103.0 to 103.2, an F1 of 84.5 to 86.8, and an in-domain CIDEr of 109.7 to 110.5."
        ],
    )


def complete(lab: Lab) -> Plan:
    pairs, counts = lab.pairs()
    schedule = lab.settings.step1.model_dump()
    schedule |= {"iterations": round(schedule["iterations"] * TABLE_8_ITERATIONS), "synthetic_share": None}
    alone = Row("All captions", [first_step(lab, all_captions=True)], ALL_CAPTIONS_ON_TEST)
    together = Row(
        "All captions + synthetic",
        [Stage("step2", None, {**ALL_CAPTIONS, "step2": schedule}, pairs)],
        _test(20.8, 28.8, 111.3, 65.6, 20.5, 28.9, 108.3),
    )
    return Plan(
        "All captions, with and without synthetic pairs (the paper's Table 8)",
        [alone, together],
        [
            Claim(
                "Synthetic pairs add CIDEr and F1 even when all captions are at hand.",
                [Comparison(together, alone, metric, "higher") for metric in ("out_cider", "f1")],
            )
        ],
        notes=[
            f"Both rows train from random weights on step I's schedule. With the {counts.total():,} pairs it is longer "
            "by the paper's 49 to 40."
        ],
    )
