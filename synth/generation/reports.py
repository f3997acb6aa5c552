"""What generation says about one novel object."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from synth.generation.filling import Filling


def build_report(filling: Filling, candidates: Sequence[str], hosts: int, donors: int) -> dict[str, Any]:
    """`hosts` and `donors` count the usable ones."""
    members, refusals = [*filling.members.values(), *filling.kept.values()], filling.refusals
    host_uses = Counter(host_id for host_id, _ in members)
    donor_uses = Counter(key for _, donor_keys in members for key in donor_keys)
    stages = ("captions", "hosts", "donors", "pastes")
    shortfall = f"{filling.missing:,} short of {filling.k:,}: {_cause(filling, candidates, hosts, donors)}"
    return {
        "k": filling.k,
        "pairs": len(members),
        "flagged": filling.flagged,
        "hosts": hosts,
        "donors": donors,
        "hosts_used": len(host_uses),
        "donors_used": len(donor_uses),
        "most_host_uses": max(host_uses.values(), default=0),
        "most_donor_uses": max(donor_uses.values(), default=0),
        "reused_host_pairs": len(members) - len(host_uses),
        "refusals": {stage: dict(getattr(refusals, stage).most_common()) for stage in stages},
        "unreadable": sorted(refusals.unreadable.values()),
        "shortfall": shortfall if filling.missing > 0 else None,
        "k_given": filling.must_reach_k,
        "replaced": filling.replaced,
    }


def _cause(filling: Filling, candidates: Sequence[str], hosts: int, donors: int) -> str:
    novel, refusals = filling.novel, filling.refusals
    if not candidates:
        return f"{novel} has no candidates. List some under [{novel}] in the workspace's lexicon.toml."
    if not donors:
        return f"no partial photo has a usable {novel}{_left_out(refusals.donors)}."
    if not hosts:
        return (
            f"no paired photo has a usable {' or '.join(candidates)}{_left_out(refusals.hosts)}. "
            f"List other candidates under [{novel}] in the workspace's lexicon.toml."
        )
    return (
        f"{hosts:,} hosts{_left_out(refusals.hosts)} and {donors:,} donors{_left_out(refusals.donors)} "
        f"make no more pairs that fit{_left_out(refusals.pastes)}. More photos or more candidates would."
    )


def _left_out(counts: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {code}" for code, count in counts.most_common())
    return f" (left out: {reasons})" if reasons else ""
