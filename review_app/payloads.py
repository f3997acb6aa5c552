"""Records as the JSON that the panel draws."""

from dataclasses import asdict
from typing import Any

from review_app import session
from synth.pairs.standing import ReviewedPair
from synth.pairs.verdicts import Undone
from synth.review.audit import AuditEstimate
from synth.review.browsing import PairDetail
from synth.review.changes import marked_changes
from synth.review.groups import Group
from synth.review.previews import pair_previews, result_preview

Payload = dict[str, Any]


def pair_in_full(detail: PairDetail) -> Payload:
    pair = detail.pair
    captions = []
    for caption, status in detail.captions:
        before, after = marked_changes(caption.source, caption.text)
        captions.append({"key": caption.key, "text": caption.text, "status": status, "before": before, "after": after})
    return {
        "id": pair.id,
        "novel": pair.novel,
        "candidate": pair.candidate,
        "host_id": str(pair.host_id),
        "donor_ids": list(dict.fromkeys(str(paste.donor_id) for paste in pair.pastes)),
        "pictures": asdict(pair_previews(session.workspace().root, session.photo, pair)),
        "captions": captions,
    }


def card(entry: ReviewedPair, words: str) -> Payload:
    pair = entry.pair
    return {
        "id": pair.id,
        "novel": pair.novel,
        "candidate": pair.candidate,
        "status": entry.status,
        "reason": entry.reason,
        "noise": pair.noise,
        "signals": [signal.reason for signal in pair.signals],
        "caption": entry.caption_with(words) or "(every caption is flagged)",
        "picture": asdict(result_preview(session.workspace().root, pair)),
    }


def group(found: Group) -> Payload:
    return {
        "kind": found.kind,
        "key": found.key,
        "label": found.label,
        "count": found.count,
        "set_aside": len(found.pair_ids) - found.count,
        "accepted": found.accepted,
        "already_flagged": found.already_flagged,
        "examples": [card(entry, found.word or "") for entry in found.examples],
    }


def estimate(found: AuditEstimate | None) -> Payload | None:
    target = session.store().curation.target_noise
    return None if found is None else {**asdict(found), "target": target, "advice": found.advice(target)}


def pairs(count: int) -> str:
    return f"{count:,} pair{'' if count == 1 else 's'}"


def verdict_notice(what: str, reason: str | None) -> str:
    return f"Accepted {what}." if reason is None else f"Flagged {what}: {reason.replace('-', ' ')}."


def undo_notice(undone: Undone | None) -> str:
    return "You have nothing to undo." if undone is None else f"Undid the verdict on {pairs(len(undone.pair_ids))}."
