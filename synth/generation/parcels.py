"""Pickles plans for the workers. Each host and donor is pickled once, since that takes as long as painting."""

import pickle
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from synth.generation.records import Plan
from synth.quality.records import Donor, Host


class Parcel(NamedTuple):
    bare_plan: Plan
    host: bytes
    donors: list[bytes]

    def opened(self) -> Plan:
        return replace(self.bare_plan, host=_unpickled(self.host), donors=tuple(map(_unpickled, self.donors)))


class Packer:
    def __init__(self) -> None:
        self._pickles: dict[int, tuple[Host | Donor, bytes]] = {}  # holding the object keeps its id from reuse

    def packed(self, plan: Plan) -> Parcel:
        left_out: dict[str, Any] = {"host": None, "donors": ()}
        return Parcel(replace(plan, **left_out), self._pickled(plan.host), list(map(self._pickled, plan.donors)))

    def _pickled(self, source: Host | Donor) -> bytes:
        if id(source) not in self._pickles:
            self._pickles[id(source)] = source, pickle.dumps(source)
        return self._pickles[id(source)][1]


_unpickled = lru_cache(maxsize=4096)(pickle.loads)
