"""Records as the JSON that the panel draws."""

import shlex
from dataclasses import asdict

from review_app import session
from review_app.jobs import Lane, listed, place_of
from review_app.remedies import explained
from review_app.request import Event, Payload
from review_app.uploads import without_folders
from synth.jobs.records import Job
from synth.jobs.running import log_of
from synth.pairs.standing import ReviewedPair
from synth.review.audit import AuditEstimate
from synth.review.browsing import PairDetail
from synth.review.changes import marked_changes
from synth.review.groups import Group
from synth.review.previews import pair_previews, result_preview

WHAT_A_PAIR_IS = "A pair is a photo with a new object pasted in, and its captions."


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
        "set_aside": len(found.pair_ids) - found.count - found.already_flagged,
        "is_rule": found.is_rule,
        "accepted": found.accepted,
        "already_flagged": found.already_flagged,
        "examples": [card(entry, found.word or "") for entry in found.examples],
    }


def estimate(found: AuditEstimate | None) -> Payload | None:
    target = session.store().curation.target_noise
    return None if found is None else {**asdict(found), "target": target, "advice": found.advice(target)}


def jobs(lane: Lane | None, *sections: str) -> list[Payload]:
    """The lane's running jobs, and the latest of each section. So a failure goes once later work there has begun."""
    every, shown, chains, taken = listed(lane), [], set[str](), set[str]()
    for job in every:
        section = place_of(job).partition("/")[0]
        if job.chain not in chains and (job.state == "running" or (section in sections and section not in taken)):
            shown.append(_job(job, [each for each in reversed(every) if each.chain == job.chain]))
        chains.add(job.chain)
        taken.add(section)
    return shown


def _job(job: Job, chain: list[Job]) -> Payload:
    def messages(wanted: str) -> list[Payload]:
        found = {text: each.remedies.get(text) for each in chain for kind, text in each.messages if kind == wanted}
        return [shown for text, remedy in found.items() if (shown := explained(text, remedy))["text"]]

    line = shlex.join([job.command.program, *job.command.arguments])
    return job.model_dump(include={"id", "name", "state", "task", "updated"}) | {
        "chain": job.chain,
        "place": place_of(job),
        "started": chain[0].started,
        "title": (chain[0] if job.state == "done" else job).command.title or line,
        "command": None if job.command.program == "worker" else line,
        "machine": job.other_machine,
        "then": [each.title for each in job.then],
        "notes": messages("note"),
        "warnings": messages("warning"),
        "warnings_left_out": sum(each.warnings_left_out for each in chain),
        "error": job.error and explained(job.error, job.remedies.get(job.error)),
        "log": without_folders(log_of(session.root(), job.id)),
    }


def message(
    title: str, text: str, *buttons: Event, command: str | None = None, audit: Payload | None = None
) -> Payload:
    """A page that says what to do. Each button is an event with a `label`, and perhaps a `key`."""
    return {"page": "message", "title": title, "text": text, "command": command, "buttons": buttons, "audit": audit}
