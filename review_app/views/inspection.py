"""Inspect: one pair at a time, likeliest to be bad first."""

from dataclasses import asdict
from functools import cache

from review_app import payloads, remedies, session
from review_app.request import Payload, Request
from review_app.views import judging
from synth.data.problems import counted
from synth.pairs import rules
from synth.pairs.traits import word_key
from synth.review import claims
from synth.review.groups import groups_of
from synth.review.queue import ReviewQueue, Walk


def act(request: Request) -> None:
    event, walk, tab = request.event, _walk(request), request.tab
    match event["type"]:
        case "judge":
            judging.judge(request, [event["pair"]])
            walk.go_on(tab)
        case "flag-group":
            judging.flag_group(request)
            walk.go_on(tab)
        case "next":
            walk.skip(tab)
        case "back":
            walk.back()
        case "go-on":
            walk.revisit_skipped(tab)
        case "caption":
            judging.judge_caption(request)
        case "shared-caption":
            judging.flag_shared_caption(request)
        case "open-group":
            judging.open_group(request, event["kind"], event["key"])
        case "open-word":
            judging.open_group(request, "word", word_key(event["novel"], event["word"]))
        case "undo":
            return judging.undo(request)
    request.keep("pair", walk.current)


def draw(request: Request) -> Payload:
    walk = _walk(request)
    if "pair" not in request.address:
        walk.go_on(request.tab)
        request.keep("pair", walk.current)
    if walk.current is None:
        return _finished(request)
    if (detail := request.browser.detail(walk.current)) is None:
        if (holder := request.browser.set_with(walk.current)) is not None:  # a link from before links named their set
            request.keep("pairs", holder)
            return draw(request)
        return payloads.message(
            "There is no such pair", f"The link names {walk.current}.", {"type": "go-on", "label": "Go to the queue"}
        )
    pair = payloads.pair_in_full(detail)
    return {
        "page": "inspect",
        "pair": pair,
        "status": detail.status,
        "reason": detail.reason,
        "noise": detail.pair.noise,
        "signals": [asdict(signal) for signal in sorted(detail.pair.signals, key=lambda signal: -signal.strength)],
        "history": [asdict(verdict) for verdict in detail.history],
        "groups": [{"kind": kind, "key": key, "label": rules.label(kind, key)} for kind, key in groups_of(detail.pair)],
        "counts": request.browser.counts(),
        "can_go_back": walk.can_go_back,
        "also_open": not claims.claim(session.store().database, request.tab, walk.current),
        "jobs": [] if pair["pictures"]["result"]["url"] else payloads.jobs("training", "repaint"),
    }


def _finished(request: Request) -> Payload:
    retrace = ({"type": "back", "label": "Back", "key": "ArrowLeft"}, {"type": "undo", "label": "Undo", "key": "u"})
    if left := request.browser.counts()["unreviewed"]:
        text = f"Left without a verdict: {counted(left, 'pair')}, skipped here or open in another tab."
        return payloads.message("That was the last pair", text, {"type": "go-on", "label": "Show them again"}, *retrace)
    text = "Replace the flagged ones, if there are any. Then train on the curated set."
    return payloads.message(
        "Every pair has a verdict",
        text,
        remedies.link("Top up", "pairs") if request.top_up.missing else remedies.link("Train", "train"),
        *retrace,
        command="captioner train step2",
    )


def _walk(request: Request) -> Walk:
    """At the pair that the address names, so that a link, a reload and a restart all come back to it."""
    walks: dict[str | None, Walk] = request.memory.setdefault("walks", {})
    walk = walks.setdefault(request.set_name, Walk(_queue(request.set_name)))
    if "pair" in request.address:
        walk.visit(request.address["pair"])
    return walk


@cache
def _queue(set_name: str | None) -> ReviewQueue:
    return ReviewQueue(session.store(), set_name)
