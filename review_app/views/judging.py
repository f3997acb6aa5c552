"""Events that several pages share: verdicts, undo, and the dialog that flags a group."""

from review_app import payloads, remedies, session
from review_app.request import Event, Request
from synth.data.problems import counted
from synth.pairs.origins import Objection
from synth.review.captions import has_none_left, names_its_object


def judge(request: Request, pair_ids: list[str]) -> None:
    reason = request.event["reason"]
    request.log().judge(pair_ids, reason, request.reviewer, audit=request.event.get("audit"))
    _tell(request, "the previous pair" if "pair" in request.event else counted(len(pair_ids), "pair"), reason)


def save_edit(request: Request, edit: Event) -> None:
    """Whatever else an event does, it brings the caption that is being edited."""
    pair, key, before = edit["pair"], edit["caption"], request.browser.detail(edit["pair"])
    try:
        request.log(of_edit=True).edit_caption(pair, key, edit["text"], request.reviewer, audit=edit.get("audit"))
    except Objection as objection:
        theirs = {each.text for each, _ in before.captions if each.key == key} - {edit["was"]} if before else ()
        raise Objection(" ".join([str(objection), *(f"The caption now reads “{text}”" for text in theirs)])) from None
    detail = request.browser.detail(pair)
    if before and detail and detail.status == "flagged" != before.status:
        request.warn("Saved, but the caption now has a word that a rule stands against, so the pair is flagged.")
    elif detail and not names_its_object(detail, key, session.workspace().lexicon):
        request.warn(f"Saved, but the caption no longer names the {detail.pair.novel}, so it teaches nothing about it.")
    else:
        request.say("Saved the caption.")


def judge_caption(request: Request) -> None:
    event, log = request.event, request.log()
    change = log.flag_caption if event["status"] == "flagged" else log.restore_caption
    change(event["pair"], event["caption"], request.reviewer, audit=event.get("audit"))
    if event["status"] != "flagged" or (detail := request.browser.detail(event["pair"])) is None:
        return request.say("Restored the caption.")
    # In an audit, a flag on other pairs would change the set that is being measured.
    others = [] if event.get("audit") else request.browser.sharing_caption(detail.pair, event["caption"])
    in_all = remedies.button("Flag it in all", "inspect", "shared-caption", pairs=others, caption=event["caption"])
    also = f" It is still in {counted(len(others), 'other pair')} of this host." if others else ""
    if has_none_left(detail):
        request.warn(f"Flagged its last caption, so the pair leaves training.{also}", *[in_all] * bool(others))
    else:
        request.say(f"Flagged the caption. The picture stays, with its other captions.{also}", *[in_all] * bool(others))


def flag_shared_caption(request: Request) -> None:
    pairs = request.event["pairs"]
    request.log().flag_shared_caption(pairs, request.event["caption"], request.reviewer)
    request.say(f"Flagged the caption in {counted(len(pairs), 'more pair')}.")


def undo(request: Request) -> None:
    """On Inspect, it also goes back to the pair, in the set in which that was judged."""
    undone = request.log().undo(request.reviewer, action=request.event.get("action"), audit=request.event.get("audit"))
    request.say(f"Undid {undone.what}." if undone else "There is nothing of yours to undo in this tab.")
    if undone and len(undone.pair_ids) == 1 and not undone.was_group and request.view == "inspect":
        request.address |= {"pair": undone.pair_ids[0], "pairs": undone.set_name or request.address["pairs"]}


def open_group(request: Request, kind: str, key: str) -> None:
    request.dialog = {"kind": "group", "group": payloads.group(request.groups.find(kind, key))}


def flag_group(request: Request) -> None:
    event = request.event
    group = request.groups.find(event["kind"], event["key"], examples=0)
    if group.is_rule and not request.log().has_acted():
        return request.warn(f"A rule on {group.label} was made meanwhile. It stands, and nothing of yours was saved.")
    request.groups.flag(group, event["reason"], request.reviewer, request.log())
    _tell(request, f"{group.label}, with {counted(group.count + group.already_flagged, 'pair')}", event["reason"])


def _tell(request: Request, what: str, reason: str | None) -> None:
    request.say(f"Accepted {what}." if reason is None else f"Flagged {what}: {reason.replace('-', ' ')}.")
