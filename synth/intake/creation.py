"""Making a workspace, or bringing its catalog up to date."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from synth.core import events
from synth.core.collecting import collection_paused
from synth.core.errors import Remedy, UserError
from synth.core.layering import validated
from synth.data import nocaps, schema
from synth.data.additions import Additions
from synth.data.hierarchy import Hierarchy
from synth.data.problems import counted
from synth.data.schema import create_additions, write_catalog
from synth.data.sources import Sources
from synth.data.survey import Survey, survey
from synth.settings import PAPER_NOVEL_OBJECTS, DataSettings, Preset, ProtocolName, preset_for
from synth.settings_file import editing
from synth.words.lexicon import Lexicon
from synth.workspace import SETTINGS_FILE, Workspace

NO_SPLITS = "none"  # as --splits: back to the data's own split, or a seeded one


def init_workspace(
    folder: Path | str,
    coco: Path | str | None = None,
    splits: Path | str | None = None,
    novel: Sequence[str] | None = None,
    protocol: ProtocolName | None = None,
    preset: Preset | None = None,
) -> Workspace:
    """Read the captions and boxes in `coco`, divide it, and make `folder` a workspace on it.

    In a folder that is one already, what is not given stays as `psnoc.toml` has it, and only the catalog is replaced.
    """
    root = Path(folder).expanduser().resolve()
    workspace = Workspace(root)
    before = workspace.user_settings.get("data", {}) if (root / SETTINGS_FILE).is_file() else {}
    if not isinstance(before, dict):
        raise UserError(f"{root / SETTINGS_FILE}: 'data' must be a table. Write it as [data].")
    given: dict[str, Any] = {
        "coco": None if coco is None else _stored_path(coco, root),
        "splits": None if splits is None else _stored_path(splits, root),
        "novel": None if novel is None else [workspace.lexicon.canonical(name) for name in novel if name.strip()],
        "protocol": protocol,
    }
    table = before or {"coco": None, "splits": None, "novel": list(PAPER_NOVEL_OBJECTS), "protocol": "default"}
    table = table | {key: value for key, value in given.items() if value is not None}
    table = {key: value for key, value in table.items() if value is not None}
    if str(splits) == NO_SPLITS:
        del table["splits"]
    if "coco" not in table:
        raise UserError(
            f"{root} is not a workspace yet.", Remedy("Name the data: `synth init --coco DIR`.", "choose-data")
        )

    sources = Sources.of(root, validated(DataSettings, table, workspace.settings_source, "data"), workspace.lexicon)
    if sources.novel == (nocaps.ALL_UNNAMED,):
        table["novel"] = _unnamed_objects(replace(sources, novel=()), workspace.lexicon)
        sources = Sources.of(root, DataSettings(**table), workspace.lexicon)
    _refuse_other_words(workspace, sources.protocol)
    with collection_paused():
        paired = _build_catalog(root, sources, workspace.lexicon)
    with editing(root / SETTINGS_FILE) as document:
        if not preset and "preset" not in document:
            preset = preset_for(paired)
            events.note(f"Using preset '{preset}' for {paired:,} paired photos. It is recorded in {SETTINGS_FILE}.")
        if preset:
            document["preset"] = preset
        changes = {key: value for key, value in table.items() if before.get(key) != value}
        document.setdefault("data", tomlkit.table()).update(changes)
        if "splits" not in table:
            document.setdefault("data", {}).pop("splits", None)
    return Workspace.open(root)


def begin_without_data(workspace: Workspace) -> None:
    """Make the folder a workspace whose photos all come from `synth add`, unless it has data already."""
    root = workspace.root
    if (root / SETTINGS_FILE).is_file() and Workspace(root).has_data:
        return
    _build_catalog(root, Sources.of(root, DataSettings(coco="", novel=()), workspace.lexicon), workspace.lexicon)
    if not (root / SETTINGS_FILE).is_file():
        events.note(f"Made a workspace in {root}.")
    with editing(root / SETTINGS_FILE) as document:
        document.setdefault("preset", preset_for(0))
        document["data"] = {"coco": "", "novel": []}


def _unnamed_objects(sources: Sources, lexicon: Lexicon) -> list[str]:
    """The classes that only uncaptioned training photos have boxes of, less general ones such as "mammal"."""
    found = survey(sources, lexicon)
    found.problems.raise_errors()
    dataset, hierarchy = found.dataset, Hierarchy(found.dataset.broader)
    captions = {key: dataset.captions[key] for key, part in found.parts.items() if part == "paired"}
    known = {box.category for box in dataset.boxes if box.photo in captions}
    unused = {key for key in dataset.photos if key not in found.parts and dataset.splits.get(key, "train") == "train"}
    classes = sorted({box.category for box in dataset.boxes if box.photo in unused} - known)
    return nocaps.unnamed_classes([name for name in classes if not hierarchy.is_general(name)], captions, lexicon)


def _refuse_other_words(workspace: Workspace, protocol: ProtocolName) -> None:
    """Stored pairs keep their captions, so they would teach one word while the references have another."""
    try:
        with closing(schema.connect(workspace.root / schema.CATALOG_FILE)) as catalog:
            [(stamp,)] = catalog.execute("SELECT value FROM facts WHERE name = 'stamp'")
    except (UserError, sqlite3.Error):
        return  # a catalog that is gone or damaged is simply made again
    earlier = json.loads(stamp)["choices"]["data.protocol"]
    if (earlier == "renamed") != (protocol == "renamed") and workspace.pairs.sets():
        raise UserError(
            f"The pairs in {workspace.root} name the objects as protocol '{earlier}' does. "
            f"Keep that protocol here, and make a new workspace for '{protocol}'."
        )


def _what_was_found(found: Survey) -> str:
    dataset, format_of = found.dataset, found.annotations.format_of
    boxes = "no boxes, so a detector will find them"
    if dataset.boxes:
        boxes = f"{counted(len(dataset.boxes), 'box', 'boxes')} ({format_of['boxes']})"
    split = " The data's own split is used." if found.has_own_split else ""
    return f"Found captions of {counted(len(dataset.captions), 'photo')} ({format_of['captions']}), and {boxes}.{split}"


def _build_catalog(root: Path, sources: Sources, lexicon: Lexicon) -> int:
    """Returns the number of paired photos."""
    found = survey(sources, lexicon)
    for problem in found.problems:
        if problem.severity == "warning":
            events.warn(problem.cause, problem.remedy)
    found.problems.raise_errors()
    if sources.coco:
        events.note(_what_was_found(found))
    classes = sorted({box.category for box in found.dataset.boxes})
    create_additions(root)
    # Once a class is annotated, predicted boxes would show each of its objects twice.
    Additions(root).forget_searches(classes)
    stamp = sources.stamp(found.annotations.formats)
    benchmark = [[key, *known] for key, known in found.dataset.benchmark.items()]
    facts = {"stamp": stamp, "novel": sources.novel, "classes": classes}
    write_catalog(root, found, facts | {"broader": found.dataset.broader, "benchmark": benchmark})
    return list(found.parts.values()).count("paired")


def _stored_path(path: Path | str, root: Path) -> str:
    """Data inside the workspace moves with it; data outside stays where it is."""
    path = Path(path).expanduser().resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
