"""The tables and sentences of a data card. Each is worked out from the workspace."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from synth.core.pretrained import recorded_revisions
from synth.data.problems import counted
from synth.generation.licenses import forbids_derivatives
from synth.pairs.standing import ReviewedPair
from synth.publishing.curated_set import CuratedSet
from synth.publishing.markdown import literal, table
from synth.publishing.provenance import web_address
from synth.review.audit import AuditEstimate
from synth.review.summary import ReviewSummary

Reports = Mapping[str, Mapping[str, Any]]


def by_object(curated: CuratedSet) -> dict[str, list[ReviewedPair]]:
    groups = defaultdict(list)
    for kept in curated.pairs:
        groups[kept.pair.novel].append(kept)
    return dict(groups)


def summary(curated: CuratedSet) -> str:
    captions = sum(len(kept.captions) for kept in curated.pairs)
    objects = ", ".join(map(literal, by_object(curated))) or "none"
    return (
        f"{counted(len(curated.pairs), 'curated pair')} with {counted(captions, 'caption')}. Novel objects: {objects}."
    )


def examples(sample: Sequence[ReviewedPair]) -> str:
    rows = [(number, kept.captions[0].source, kept.captions[0].text) for number, kept in enumerate(sample, start=1)]
    return table(("Picture", "The host's caption", "The pair's caption"), rows)


def sources(curated: CuratedSet) -> str:
    catalog = curated.catalog
    files = [(name, size, f"{checksum:08x}") for name, (size, _, checksum) in catalog.fact("stamp")["files"].items()]
    data = catalog.sources.coco
    origin = f"The data folder “{literal(data.resolve().name)}”" if data else "The maker's own folders"
    lines = [
        f"{origin} gave "
        f"{counted(catalog.count('paired'), 'paired photo')}, from which hosts come, and "
        f"{counted(catalog.count('partial'), 'partial photo')}, from which donors come. "
        "No validation or test photo is used, and no caption of a partial photo."
    ]
    if added := catalog.added():
        lines.append(f"The partial photos include the maker's own of: {', '.join(map(literal, added))}.")
    if generated := catalog.generated_captions():
        lines.append(f"A model wrote the captions of {counted(len(generated), 'photo')} of the maker's library.")
    if predicted := sum(any(box.predicted for box in kept.pair.boxes) for kept in curated.pairs):
        lines.append(f"Pairs with a box or mask that a model found: {predicted:,}.")
    return " ".join(lines) + ("\n\n" + table(("File", "Bytes", "CRC-32"), files) if files else "")


def settings(curated: CuratedSet) -> str:
    info, data, curation = curated.info, curated.catalog.sources, curated.store.curation
    values = {
        "psnoc version": version("psnoc"),
        "preset": curated.preset,
        "data.protocol": data.protocol,
        **({} if data.splits else {"data.seed": data.seed}),
        "generate.recipe": info.recipe,
        "generate.seed": info.seed,
        **{f"generate.{key}": value for key, value in info.settings.items()},
        "curation.policy": curation.policy,
        **({"curation.threshold": curation.threshold} if curation.policy == "under-threshold" else {}),
        **{f"revision of {name}": ", ".join(used) for name, used in recorded_revisions(curated.store.root).items()},
    }
    return table(("Setting", "Value"), [(key, str(value)) for key, value in values.items()])


def counts(curated: CuratedSet, review: ReviewSummary, reports: Reports) -> str:
    groups, rows = by_object(curated), []
    for novel in sorted({*reports, *review.by_novel}):
        kept_pairs, statuses = groups.get(novel, []), review.by_novel.get(novel, {})
        replaced = Counter(kept.pair.candidate for kept in kept_pairs)
        rows.append(
            (
                novel,
                reports[novel]["k"] if novel in reports else "unfinished",
                sum(count for status, count in statuses.items() if status != "curated"),
                len(kept_pairs),
                sum(len(kept.captions) for kept in kept_pairs),
                ", ".join(f"{name} ({count:,})" for name, count in replaced.most_common()),
            )
        )
    notes = [
        f"- Object {literal(novel)} is {_shortfall(report)}" for novel, report in reports.items() if report["shortfall"]
    ]
    header = ("Novel object", "Asked (K)", "Made", "Curated", "Captions", "In place of")
    return "\n\n".join(filter(None, [table(header, rows), "\n".join(notes)]))


def _shortfall(report: Mapping[str, Any]) -> str:
    """The gap alone: the report goes on to advise whoever runs the command."""
    gap = literal(report["shortfall"].partition(":")[0])
    return f"{gap}, with {counted(report['hosts'], 'usable host')} and {counted(report['donors'], 'usable donor')}."


def refusals(reports: Reports) -> str:
    found: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for novel, report in reports.items():
        for stage, reasons in report["refusals"].items():
            for reason, count in reasons.items():
                found[stage, reason][novel] += count
    rows = [
        (stage, reason, objects.total(), ", ".join(f"{novel} ({count:,})" for novel, count in objects.most_common()))
        for (stage, reason), objects in sorted(found.items(), key=lambda item: (item[0][0], -item[1].total()))
        if objects.total()
    ]
    text = table(("Refused", "Reason", "Count", "By novel object"), rows) if rows else "Nothing was refused."
    # The messages themselves hold paths, so only their number is given.
    if unreadable := {message for report in reports.values() for message in report["unreadable"]}:
        text += f"\n\n{counted(len(unreadable), 'source photo')} could not be read."
    return text


def reuse(curated: CuratedSet) -> str:
    rows = []
    for novel, kept_pairs in by_object(curated).items():
        hosts = Counter(kept.pair.host_id for kept in kept_pairs)
        donors = Counter(key for kept in kept_pairs for key in kept.pair.donor_keys)
        texts = {caption.text for kept in kept_pairs for caption in kept.captions}
        rows.append((novel, len(hosts), max(hosts.values()), len(donors), max(donors.values()), len(texts)))
    header = ("Novel object", "Hosts", "Most uses of one", "Donors", "Most uses of one", "Distinct captions")
    return table(header, rows) if rows else "No pair is curated."


def noise(curated: CuratedSet) -> str:
    kinds = Counter(kind for kept in curated.pairs for kind in sorted({signal.kind for signal in kept.pair.signals}))
    return (
        table(("Sign of noise", "Curated pairs"), kinds.most_common())
        if kinds
        else "No curated pair shows a sign of noise."
    )


def review(results: ReviewSummary) -> str:
    if not results.reviewers:
        return "Nobody has reviewed these pairs, so their rate of noise has not been measured."
    status = results.by_status
    parts = [
        f"Of {counted(results.total, 'pair')}: {status['accepted']:,} accepted, {status['flagged']:,} flagged and "
        f"{status['unreviewed']:,} unreviewed. Captions: {results.captions_edited:,} edited and "
        f"{results.captions_flagged:,} flagged. The verdicts stand under {counted(len(results.reviewers), 'name')}."
    ]
    if results.by_reason:
        parts.append(table(("Flagged for", "Pairs"), results.by_reason.items()))
    return "\n\n".join([*parts, _audit(results.audit)])


def _audit(audit: AuditEstimate | None) -> str:
    if audit is None or audit.rate is None:
        return "No random sample was audited, so these counts are no estimate of the rate of noise."
    return (
        f"An audit of {counted(audit.judged, 'pair')}, drawn at random from {audit.population:,}, found "
        f"{audit.noisy:,} noisy: {audit.rate:.1%}, with a 95% interval of {audit.low:.1%} to {audit.high:.1%}."
        + (" The set has changed since, so this describes an earlier state of it." if audit.stale else "")
    )


def licenses(curated: CuratedSet) -> str:
    hosts = {kept.pair.host_id for kept in curated.pairs}
    roles: defaultdict[tuple[str, str, bool], Counter[bool]] = defaultdict(Counter)
    for photo in curated.sources.values():
        terms = photo.license or "Not stated", web_address(photo.license_url) or "", forbids_derivatives(photo)
        roles[terms][photo.id in hosts] += 1
    rows = [
        (name, url, is_host[True], is_host[False], "yes" if forbids else "")
        for (name, url, forbids), is_host in sorted(roles.items(), key=lambda item: (-item[1].total(), item[0]))
    ]
    forbidding = sum(map(forbids_derivatives, curated.sources.values()))
    text = f"**No-derivatives sources: {forbidding:,} of {counted(len(curated.sources), 'photo')}.**"
    if forbidding:
        affected = sum(not curated.may_be_shared(kept) for kept in curated.pairs)
        text += (
            f" Pasting alters a photo, so do not pass on the {counted(affected, 'pair')} made from them. "
            "`synth generate --licenses derivatives` makes a set without them."
        )
    if unstated := sum(not photo.license and not photo.license_url for photo in curated.sources.values()):
        text += f" No licence is stated for {counted(unstated, 'photo')}, which is not the same as permission."
    header = ("Licence", "Address", "Host photos", "Donor photos", "No derivatives")
    return f"{text}\n\n{table(header, rows)}" if rows else text
