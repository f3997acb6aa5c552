"""Make and train: the data, the pairs, the three steps and their evaluation."""

from dataclasses import asdict

from review_app import payloads, session
from review_app.request import Payload, Request
from synth.review.summary import replaceable, summarise
from synth.settings import PAPER_NOVEL_OBJECTS
from synth.workbench import training
from synth.workbench.curves import curves_of
from synth.workbench.training import Run


def act(request: Request) -> None:
    event, bench = request.event, session.bench()
    match event["type"]:
        case "init":
            folder = session.server_folder(event["folder"])
            session.begin()
            training.read_data(bench, folder, event["novel"], event["preset"])
        case "generate":
            training.generate(bench, request.set_name, event["k"], event["recipe"])
        case "train":
            chosen = None if request.set_name == session.store().current_set() else request.set_name
            Run(bench, request.address.get("run")).train(event["step"], event["family"], chosen)
        case "evaluate":
            Run(bench, request.address.get("run")).evaluate(event["step"])


def draw(request: Request) -> Payload:
    page = {"page": "train", "jobs": payloads.jobs("training"), "paper_objects": PAPER_NOVEL_OBJECTS}
    if not session.has_data():
        return page
    workspace, store, set_name = session.workspace(), session.store(), request.set_name
    run, summary, catalog = (
        Run(session.bench(), request.address.get("run")),
        summarise(store, set_name),
        workspace.catalog,
    )
    return page | {
        "data": {
            "novel": catalog.novel(),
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
        "runs": run.all,
        "has_begun": run.has_begun,
        "steps": [asdict(step) | {"curves": curves_of(run.folder / step.step)} for step in run.steps(store.version())],
    }
