"""What generation says about one novel object."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from synth.data.records import PhotoId, Rect
from synth.generation.records import Refusals
from synth.pairs.records import Pair


@dataclass(frozen=True, slots=True)
class Member:
    """As much of a plan as a report needs."""

    host_id: PhotoId
    donors: tuple[tuple[PhotoId, Rect], ...]

    @classmethod
    def of(cls, pair: Pair) -> Self:
        return cls(pair.host_id, tuple((paste.donor_id, paste.donor_box) for paste in pair.pastes))


@dataclass(frozen=True, slots=True)
class Supply:
    candidates: Sequence[str]
    hosts: int
    donors: int


def build_report(
    novel: str,
    k: int,
    members: Sequence[Member],
    flagged: int,
    missing: int,
    supply: Supply,
    refusals: Refusals,
    unreadable: Sequence[str],
) -> dict[str, Any]:
    host_uses = Counter(member.host_id for member in members)
    donor_uses = Counter(donor for member in members for donor in member.donors)
    return {
        "k": k,
        "pairs": len(members),
        "flagged": flagged,
        "hosts": supply.hosts,
        "donors": supply.donors,
        "hosts_used": len(host_uses),
        "donors_used": len(donor_uses),
        "most_host_uses": max(host_uses.values(), default=0),
        "most_donor_uses": max(donor_uses.values(), default=0),
        "reused_host_pairs": len(members) - len(host_uses),
        "refusals": {stage: dict(counts.most_common()) for stage, counts in vars(refusals).items()},
        "unreadable": sorted(unreadable),
        "shortfall": f"{missing:,} short of {k:,}: {_cause(novel, supply, refusals)}" if missing else None,
    }


def _cause(novel: str, supply: Supply, refusals: Refusals) -> str:
    if not supply.candidates:
        return f"{novel} has no candidates. List some under [{novel}] in the workspace's lexicon.toml."
    if not supply.donors:
        return f"no partial photo has a usable {novel}{_left_out(refusals.donors)}. Add some with `synth add`."
    if not supply.hosts:
        return (
            f"no paired photo has a usable {' or '.join(supply.candidates)}{_left_out(refusals.hosts)}. "
            f"List other candidates under [{novel}] in the workspace's lexicon.toml."
        )
    return (
        f"{supply.hosts:,} hosts{_left_out(refusals.hosts)} and {supply.donors:,} donors{_left_out(refusals.donors)} "
        f"make no more pairs that fit{_left_out(refusals.pastes)}. More photos or more candidates would."
    )


def _left_out(counts: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {code}" for code, count in counts.most_common())
    return f" (left out: {reasons})" if reasons else ""
