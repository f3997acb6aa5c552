"""Make and train: the data, the pairs, the three steps and their evaluation."""

from captioner.training.runs import DEFAULT_RUN, family_of_run
from review_app import jobs, payloads, runs, session
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.jobs.records import Command
from synth.review.browsing import one_of
from synth.review.summary import replaceable, summarise
from synth.settings import PAPER_NOVEL_OBJECTS

STEP_TITLES = {"step1": "step I", "step2": "step II", "step3": "step III", "all": "steps I, II and III"}


def act(request: Request) -> None:
    event = request.event
    match event["type"]:
        case "init":
            folder, preset = session.server_folder(event["folder"]), session.launch().overrides.get("preset")
            splits = (folder / "splits" / "train.txt").is_file() and folder / "splits"
            options = {"coco": folder, "splits": splits, "novel": event["novel"].strip()}
            session.begin()
            jobs.start(
                jobs.command("Read the data", "synth", "init", **options, preset=event["preset"] or preset),
                place="data",
            )
        case "generate":
            if (k := event["k"].strip()) and not (k.isdecimal() and int(k)):
                raise UserError(f"K must be a whole number from 1 up, not '{k:.20}'.")
            generate(request, "Generate pairs", k=k, recipe=event["recipe"])
        case "train":
            step, _, variant = event["step"].partition("-")
            is_other_set = step in ("step2", "all") and request.set_name != session.store().current_set()
            options = {"variant": variant, "family": event["family"], "pairs": is_other_set and request.set_name}
            train = jobs.command(f"Train {STEP_TITLES[step]}", "captioner", "train", step, **options, run=_run(request))
            trained = ("step1", "step2", "step3") if step == "all" else (event["step"],)
            jobs.start(train, *(_evaluation(request, each) for each in trained), place="train")
        case "evaluate":
            jobs.start(_evaluation(request, event["step"]), place="train")


def generate(request: Request, title: str, *flags: str, **options: object) -> None:
    jobs.start(
        jobs.command(title, "synth", "generate", *flags, **options, pairs=request.set_name),
        place="repaint" if "--repaint" in flags else "pairs",
    )


def _evaluation(request: Request, step: str) -> Command:
    title = f"Evaluate {STEP_TITLES[step.partition('-')[0]]}"
    return jobs.command(title, "captioner", "eval", "--no-java", step=step, run=_run(request))


def _run(request: Request) -> str:
    return one_of(request.address.get("run"), runs.names(), "run") or DEFAULT_RUN


def draw(request: Request) -> Payload:
    page = {
        "page": "train",
        "jobs": payloads.jobs("training", "data", "pairs", "train"),
        "paper_objects": PAPER_NOVEL_OBJECTS,
    }
    if not session.has_data():
        return page
    workspace, store, set_name = session.workspace(), session.store(), request.set_name
    run, summary, catalog = _run(request), summarise(store, set_name), workspace.catalog
    return page | {
        "data": {
            "novel": catalog.novel(),
            "added": catalog.added(),
            **{part: catalog.count(part) for part in ("paired", "partial", "val", "test")},
        },
        "pairs": {
            "total": summary.total,
            "curated": summary.curated,
            "missing": replaceable(store, set_name),
            "k": max(
                (report["k"] for report in store.reports(set_name).values()), default=workspace.settings.generate.k
            ),
        },
        "runs": runs.names(),
        "family": family_of_run(workspace, run),
        "has_begun": any((session.root() / "runs" / run).glob("step*")),
        "steps": [step | {"curves": runs.curves(run, step["step"])} for step in runs.steps(run)],
    }
