"""Make pairs: generating a set, topping it up, and painting what is missing."""

from dataclasses import asdict

from review_app import jobs, payloads, remedies, session
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.generation.sets import choose_set
from synth.review.summary import summarise


def act(request: Request) -> None:
    event = request.event
    match event["type"]:
        case "generate":
            if (k := event["k"].strip()) and not (k.isdecimal() and int(k)):
                raise UserError(f"K must be a whole number from 1 up, not '{k:.20}'.")
            jobs.require_free("training")
            request.keep("pairs", _set_for(request, event["recipe"]))
            _generate(request, "Generate pairs", k=k)
        case "top-up":
            _generate(request, "Top up the pairs", "--top-up")
        case "repaint":
            _generate(request, "Paint missing pictures", "--repaint", place="repaint")


def _generate(request: Request, title: str, *flags: str, place: str = "pairs", **options: object) -> None:
    jobs.start(jobs.command(title, "synth", "generate", *flags, **options, pairs=request.set_name), place=place)


def _set_for(request: Request, recipe: str) -> str:
    """The tab's set if that can take the recipe, or else the recipe's own. It is opened now, so the tab can follow."""
    workspace, store = session.workspace(), session.store()
    if (own := store.find_set(request.set_name or "")) and own.recipe == recipe and own.paintable:
        return own.name
    defaults, in_file = workspace.settings.generate.model_dump(), workspace.user_settings.get("generate", {})
    chosen = choose_set(store, defaults, in_file, {"recipe": recipe}, False, None)
    if chosen.stored and not chosen.stored.paintable:
        chosen = choose_set(store, defaults, in_file, {"recipe": recipe}, False, f"{chosen.name}-new")
    details = chosen.settings.model_dump(exclude={"k", "recipe", "seed"})
    store.open_set(chosen.name, recipe, chosen.settings.seed, details, current=False)
    return chosen.name


def draw(request: Request) -> Payload:
    shown_jobs = payloads.jobs("training", "pairs")
    if not (session.has_data() and session.workspace().catalog.novel()):
        text = f"{payloads.WHAT_A_PAIR_IS} First say which objects the captioner is to learn."
        return payloads.message("There is nothing to paste yet", text, *remedies.OFFERS["begin"][1])
    workspace, store, set_name = session.workspace(), session.store(), request.set_name
    summary, reports, own = summarise(store, set_name), store.reports(set_name), store.find_set(set_name or "")
    return {
        "page": "pairs",
        "jobs": shown_jobs,
        "recipe": own.recipe if own else workspace.settings.generate.recipe,
        "total": summary.total,
        "curated": summary.curated,
        "top_up": asdict(request.top_up),
        "are_optional": {*workspace.catalog.novel()} == {*workspace.catalog.added()},
        "objects": [
            {
                "name": name,
                "curated": summary.by_novel.get(name, {}).get("curated", 0),
                "k": reports.get(name, {}).get("k"),
            }
            for name in workspace.catalog.novel()
        ],
    }
