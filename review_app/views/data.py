"""Captioned data: which folder is read, and which of its objects are held out. It works while the data is stale."""

from functools import lru_cache

from review_app import jobs, payloads, remedies, session
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.data.sources import Sources
from synth.intake.creation import NO_SPLITS
from synth.intake.holdings import objects_held
from synth.settings import PAPER_NOVEL_OBJECTS

OBJECTS_OFFERED = 100


def act(request: Request) -> None:
    event, options = request.event, dict[str, object]()
    jobs.require_free("training")
    if event["type"] == "read":
        # With no object named, none is held out, and the page then offers those that the data has.
        options = {"novel": event["novel"].strip(" ,") or "none"} | _folder_options(event["folder"])
        options["preset"] = event["preset"] or session.launch().overrides.get("preset")
        session.begin()
    elif event["type"] != "read-again":
        return
    jobs.start(jobs.command("Read the data", "synth", "init", **options), place="data")
    request.move_to("data")


def _folder_options(typed: str) -> dict[str, object]:
    """A `splits` folder in the data gives the split. One that was chosen elsewhere stays."""
    before = _sources()
    if before and (typed == str(before.coco) or not session.is_private()):
        return {}
    folder = session.server_folder(typed)
    if before and before.coco and before.splits and not before.splits.is_relative_to(before.coco):
        return {"coco": folder}
    if (folder / "splits" / "train.txt").is_file():
        return {"coco": folder, "splits": folder / "splits"}
    return {"coco": folder, "splits": NO_SPLITS}


def _sources() -> Sources | None:
    return sources if session.has_data() and (sources := session.workspace().sources).coco else None


def draw(request: Request) -> Payload:
    page: Payload = {"page": "data", "jobs": payloads.jobs("training", "data")}
    if (sources := _sources()) is None:
        return page
    page |= {"folder": str(sources.coco), "novel": sources.novel}
    try:
        catalog = session.workspace().catalog
    except UserError as error:
        return page | {"problem": remedies.of_error(error)}
    held = _objects_held(catalog)
    return page | {
        "counts": {part: catalog.count(part) for part in ("paired", "partial", "val", "test")},
        "held": [*held.items()][:OBJECTS_OFFERED],
        "papers": PAPER_NOVEL_OBJECTS if {*held, *sources.novel} >= {*PAPER_NOVEL_OBJECTS} else None,
    }


_objects_held = lru_cache(maxsize=1)(objects_held)
