"""Confirm names: the crops that it is unsure of, a round at a time. Each keeps its place, answered or settled."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import captioner
from captioner.library.album import AlbumPhoto
from captioner.names.roster import examples_of
from captioner.names.store import Corners
from review_app import albums, answers, progress, session
from review_app.request import Payload, Request
from synth.core import events
from synth.core.errors import UserError
from synth.review.previews import file_preview

QUESTIONS_A_ROUND = 24
CROP_SIDE, PHOTO_SIDE = 400, 560
KNOWN_CROPS_SHOWN = 3


@dataclass
class _Card:
    photo: str  # its digest
    name: str
    box: Corners
    reply: bool | None = None

    @property
    def id(self) -> str:
        return _id(self.photo, self.name)


@dataclass
class _Round:
    """One tab's. Only the user moves `current` off a card, so that a key never lands on a crop that nobody saw."""

    folder: Path
    passed: set[str] = field(default_factory=set)  # in the rounds before
    cards: dict[str, _Card] = field(default_factory=dict)
    current: str | None = None
    answered: list[str] = field(default_factory=list)
    offered: set[str] = field(default_factory=set)  # as questions; one that gave none is not tried again


def act(request: Request) -> None:
    event, round_ = request.event, _round(request)
    match event["type"]:
        case "continue":
            request.memory["round"] = _Round(round_.folder, round_.passed | round_.cards.keys())
        case "update":
            albums.update(round_.folder)
        case "undo" if round_.answered:
            round_.current = round_.answered.pop()
            _reply(round_, round_.current, None)
        case "answer" | "skip" | "select" if event["card"] not in round_.cards:
            raise UserError("That question is no longer open.")
        case "select":
            round_.current = event["card"]
        case "answer" | "skip":
            if event["type"] == "answer":
                _reply(round_, event["card"], event["shows"])
                round_.answered = [*(each for each in round_.answered if each != event["card"]), event["card"]]
            states = _states(round_, _by_digest(round_.folder))
            later = [*round_.cards][[*round_.cards].index(event["card"]) + 1 :]
            round_.current = next((each for each in later if states.get(each) == "open"), None)


def _reply(round_: _Round, card_id: str, shows: bool | None) -> None:
    card = round_.cards[card_id]
    answers.give(round_.folder, albums.photo_with(round_.folder, card.photo), card.name, shows, card.box)
    card.reply = shows
    albums.update(round_.folder, (each.photo for each in round_.cards.values()))


def draw(request: Request) -> Payload:
    if request.event["type"] == "go":
        request.memory.pop("round", None)
    shown_jobs, round_ = progress.shown_jobs("update"), _round(request)
    is_learning, photos = bool(progress.lessons()), _by_digest(round_.folder)
    unsure = {_id(digest, name): photo for digest, photo in photos.items() for name in photo.last.unsure}
    if not is_learning:  # or asking could need a model
        _add_questions(round_, {key: photo for key, photo in unsure.items() if not photo.outdated})
    states = _states(round_, photos)
    cards = [
        _card(round_, card, photos[card.photo], states[key]) for key, card in round_.cards.items() if key in states
    ]
    examples = examples_of(session.workspace()) if cards else {}
    return {
        "page": "confirm",
        "jobs": shown_jobs,
        "has_names": bool(session.taught()),
        "captioned": sum(bool(each.last.caption) for each in photos.values()),
        "outdated": sum(each.outdated for each in photos.values()),
        "more": len(unsure.keys() - round_.cards.keys()),
        "cards": cards,
        "current": round_.current,
        "can_undo": bool(round_.answered),
        "known": {name: _known_crops(examples.get(name, [])) for name in {each["name"] for each in cards}},
    }


def _round(request: Request) -> _Round:
    folder = albums.folder_of(request)
    if "round" not in request.memory or request.memory["round"].folder != folder:
        request.memory["round"] = _Round(folder)
    round_: _Round = request.memory["round"]
    return round_


def _add_questions(round_: _Round, unsure: dict[str, AlbumPhoto]) -> None:
    """The most telling first. Those that were skipped come again once no other is left."""
    wanted = (unsure.keys() - round_.passed or unsure.keys()) - round_.offered
    if len(round_.cards) >= QUESTIONS_A_ROUND or not wanted:
        return
    round_.offered |= wanted
    digests = {unsure[key].file: unsure[key].digest or "" for key in wanted}
    with events.listening(lambda _: None):
        asked = captioner.questions(session.workspace(), [*digests])
    cards = (_Card(digests[each.file], each.name, each.box) for each in asked)
    for card in [each for each in cards if each.id in wanted][: QUESTIONS_A_ROUND - len(round_.cards)]:
        round_.cards[card.id], round_.current = card, round_.current or card.id


def _states(round_: _Round, photos: dict[str, AlbumPhoto]) -> dict[str, str]:
    """Of the cards whose photo and name are still there."""
    said, names = answers.standing(), session.taught()

    def state(card: _Card) -> str:
        if card.reply is not None and said[card.photo].get(card.name) == card.reply:  # unless teaching it failed
            return "yes" if card.reply else "no"
        photo = photos[card.photo]
        if card.name in photo.last.unsure or (photo.outdated and card.id == round_.current):  # as after an undo
            return "open"
        return "named" if card.name in photo.last.names else "ruled-out"

    return {key: state(card) for key, card in round_.cards.items() if card.photo in photos and card.name in names}


def _card(round_: _Round, card: _Card, photo: AlbumPhoto, state: str) -> Payload:
    return {
        "id": card.id,
        "name": card.name,
        "file": albums.name_in(round_.folder, photo.file),
        "state": state,
        "crop": asdict(file_preview(Path(photo.file), CROP_SIDE, [card.box], crop=True)),
        "whole": asdict(file_preview(Path(photo.file), PHOTO_SIDE, [card.box])),
    }


def _known_crops(examples: list[Payload]) -> list[Payload]:
    crops = [Path(each["crop"]) for each in examples if each["role"] == "photo"]
    return [asdict(file_preview(path)) for path in [*filter(Path.is_file, crops)][:KNOWN_CROPS_SHOWN]]


def _by_digest(folder: Path) -> dict[str, AlbumPhoto]:
    return {each.digest: each for each in albums.photos_or_problem(folder)[0] if each.digest}


def _id(digest: str, name: str) -> str:
    return f"{digest} {name}"
