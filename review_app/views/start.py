"""Start: where the work stands, and what to do next."""

from dataclasses import asdict

from review_app import payloads, session
from review_app.request import Payload, Request
from synth.review.summary import replaceable, summarise
from synth.workbench import guide
from synth.workbench.teaching import Teaching
from synth.workbench.training import Run
from synth.workbench.trying import Trial


def draw(request: Request) -> Payload:
    bench, set_name = session.bench(), request.set_name
    names = [each.name for each in Teaching(bench).names()]
    captioned = sum(each.caption is not None for each in Trial(bench).captioned())
    review, missing = (
        (summarise(session.store(), set_name), replaceable(session.store(), set_name)) if set_name else (None, 0)
    )
    run = Run(bench)
    steps = run.steps(session.store().version()) if run.has_begun and session.has_data() else []
    return {
        "page": "start",
        "folder": bench.root.name,
        "naming": [*map(asdict, guide.naming_stages(names, captioned))],
        "training": [*map(asdict, guide.training_stages(session.has_data(), review, missing, steps))],
        "jobs": payloads.jobs(),
    }
