"""Train: a run's three steps and their evaluation, and the model to take away."""

from itertools import count

from captioner.settings import PRETRAINED_FAMILY
from captioner.training.runs import BASE, EARLIER, StepFolder, family_of_run
from review_app import jobs, payloads, remedies, runs, session
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.data.schema import ADDITIONS_FILE
from synth.jobs.records import Command
from synth.review.results import KEPT_FILE
from synth.review.summary import summarise


def act(request: Request) -> None:
    event = request.event
    match event["type"]:
        case "train":
            _train(request, event["step"], event.get("family"))
        case "restart":  # from that step on
            request.keep("run", event.get("run", request.run))
            request.move_to("train")
            _restart(request, event["step"])
        case "evaluate":
            family = family_of_run(session.workspace(), request.run)
            jobs.start(*_evaluations(request.run, family, event["step"]), place=_place(request, event["step"]))
        case "new-run":
            name = event.get("new", "").strip() or _free_name()
            if StepFolder(session.root(), name, BASE).run in runs.names() or EARLIER in name:
                raise UserError(f"The name '{name}' is taken. Choose another.")
            (session.root() / "runs" / name).mkdir(parents=True)
            request.keep("run", name)
            request.move_to("train")
        case "download":
            request.send_file(*runs.packed_model(request.run))


def _free_name() -> str:
    return next(name for number in count(2) if (name := f"run-{number}") not in runs.names())


def _place(request: Request, step: str = "all") -> str:
    return f"train/{request.run}/{step}"


def _train(request: Request, step: str, family: str | None) -> None:
    run, (name, _, variant) = request.run, step.partition("-")
    record = None if step == "all" else StepFolder(session.root(), run, step).record()
    options = {"variant": variant, "family": family, "from": record and record.spec.parent}
    title = "Train steps I, II and III" if step == "all" else f"Train {runs.title_of(step)}"
    evaluations = _evaluations(run, family or family_of_run(session.workspace(), run), step)
    jobs.start(_training(request, title, name, **options), *evaluations, place=_place(request, step))


def _restart(request: Request, first: str) -> None:
    run, (name, _, variant) = request.run, first.partition("-")
    record = StepFolder(session.root(), run, first).record()  # its start may be another run's step
    parent = (record and record.spec.parent) or (name == "step2" and f"{run}:step1")
    options: dict[str, object] = {"variant": variant, "from": parent}
    title = "Train anew" if name == "step1" else f"Train anew from {runs.title_of(first)}"
    training = _training(request, title, "step3" if name == "step3" else "all", "--restart", **options)
    evaluations = _evaluations(run, family_of_run(session.workspace(), run), first if name == "step3" else "all")
    if name == "step2" and not StepFolder(session.root(), run, "step1").record():
        evaluations = [each for each in evaluations if "--step=step1" not in each.arguments]
    jobs.start(training, *evaluations, place=_place(request))


def _training(request: Request, title: str, step: str, *flags: str, **options: object) -> Command:
    """The set is named as step II recorded it, or else only if it is not the current one."""
    chosen, second = request.set_name, StepFolder(session.root(), request.run, "step2").record()
    is_named = chosen != session.store().current_set() or bool(second and second.spec.pairs == chosen)
    pairs = step in ("step2", "all") and is_named and chosen
    return jobs.command(title, "captioner", "train", step, *flags, **options, pairs=pairs, run=request.run)


def _evaluations(run: str, family: str, step: str) -> list[Command]:
    """Added kinds are seen before and after. Other objects are seen after each step."""
    steps, root = ["step1", "step2", "step3"] if step == "all" else [step], session.root()
    if family == PRETRAINED_FAMILY and session.workspace().catalog.added():
        before = session.modified(StepFolder(root, run, BASE).path / KEPT_FILE)
        steps = [BASE] * (before < session.modified(root / ADDITIONS_FILE)) + steps[-1:]
    return [
        jobs.command(f"Evaluate {runs.title_of(each)}", "captioner", "eval", "--no-java", step=each, run=run)
        for each in steps
    ]


def draw(request: Request) -> Payload:
    shown_jobs = payloads.jobs("training", "train")
    if not session.has_data():
        text = "Give it photos of a new kind of object, or a folder of captioned photos."
        return payloads.message("There is nothing to train on yet", text, *remedies.OFFERS["begin"][1])
    workspace, run = session.workspace(), request.run
    return {
        "page": "train",
        "jobs": shown_jobs,
        "run": run,
        "runs": [name for name in runs.names() if EARLIER not in name or name == run],
        "free_name": _free_name(),
        "curated": summarise(session.store(), request.set_name).curated,
        "has_kinds": bool(workspace.catalog.added()),
        "family": family_of_run(workspace, run),
        "has_begun": any((session.root() / "runs" / run).glob("step*")),
        "model": runs.model_label(run),
        "steps": [step | {"curves": runs.curves(run, step["step"])} for step in runs.steps(run)],
    }
