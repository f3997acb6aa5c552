"""Which pairs and verdicts each data card describes, so that one that has been overtaken can be named."""

import hashlib
import json
import os
from pathlib import Path

from synth.core.atomic import write_json
from synth.pairs.store import PairStore


def note_card(store: PairStore, set_name: str, page: Path) -> None:
    card = (
        os.path.relpath(page.resolve(), store.root)
        if page.resolve().is_relative_to(store.root)
        else str(page.resolve())
    )
    record = {"card": card, "set": set_name, "state": _state(store, set_name)}
    write_json(store.root / "cache" / "cards" / f"{hashlib.sha256(os.fsencode(card)).hexdigest()[:16]}.json", record)


def stale_cards(store: PairStore) -> list[str]:
    """A message for each."""
    records = (json.loads(path.read_bytes()) for path in sorted(store.root.glob("cache/cards/[!.]*.json")))
    return [
        f"{page} is stale: the pairs or verdicts of set '{each['set']}' have changed. Write it again."
        for each in records
        if (page := store.root / each["card"]).is_file() and each["state"] != _state(store, each["set"])
    ]


def _state(store: PairStore, set_name: str) -> str:
    state = hashlib.sha256(store.curation.model_dump_json().encode())
    for each in store.pairs(set_name):
        state.update(ascii((each.pair.id, each.status, each.reason, [text.text for text in each.captions])).encode())
    return state.hexdigest()[:16]
