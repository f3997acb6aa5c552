"""Keeps a trained step that is about to be replaced. The copy is a run of its own, so every command can use it."""

import filecmp
import re
import shutil
from pathlib import Path

from captioner.training.runs import EARLIER, StepFolder
from synth.core import disk, events
from synth.core.atomic import put_in_place, sync
from synth.core.errors import Remedy

MOST_KEPT = 3  # of each step of a run


def keep_earlier(folder: StepFolder) -> None:
    """Copy the step's model, record and scores to `RUN.earlier-N`. After a kill, calling it again does no harm."""
    if not folder.record_file.is_file():
        return
    files = [folder.record_file, *folder.model.glob("[!.]*"), *folder.results()]
    runs = _earlier_runs(folder)
    last = max(runs, default=0)
    copies = [runs[number] for number in sorted(runs) if runs[number].path.is_dir()]
    if not (copies and _is_copy_of(copies[-1], folder, files)):
        # The steps that one `train all` replaces share a run.
        number = last if last and not runs[last].path.is_dir() else last + 1
        copies.append(StepFolder(folder.root, f"{folder.run}{EARLIER}{number}", folder.step))
        _copy(files, folder.path, copies[-1].path)
    for oldest in copies[:-MOST_KEPT]:
        discard(oldest.path, folder)
        if not any(oldest.path.parent.iterdir()):
            oldest.path.parent.rmdir()
        events.note(f"{oldest} is deleted, since only the last {MOST_KEPT} earlier models of a step are kept.")
    kept = copies[-1]
    events.note(
        f"The earlier model and its scores are kept in {kept.path}.",
        Remedy(f"To use it: `captioner caption PHOTO --run {kept.run} --step {kept.step}`."),
    )


def retire(folder: StepFolder) -> None:
    """Take a step out of its run, and keep its model."""
    if folder.path.is_dir():
        keep_earlier(folder)
        folder.record_file.unlink(missing_ok=True)
        shutil.rmtree(folder.path)


def discard(path: Path, folder: StepFolder) -> None:
    """Renamed first, so that a half-deleted folder is never taken for a whole one."""
    shutil.rmtree(discarded := folder.path / ".discarded", ignore_errors=True)
    shutil.rmtree(path.rename(discarded))


def _earlier_runs(folder: StepFolder) -> dict[int, StepFolder]:
    pattern = re.compile(re.escape(folder.run + EARLIER) + r"(\d+)")
    matches = (pattern.fullmatch(path.name) for path in (folder.root / "runs").iterdir())
    return {int(match[1]): StepFolder(folder.root, match[0], folder.step) for match in matches if match}


def _is_copy_of(copy: StepFolder, folder: StepFolder, files: list[Path]) -> bool:
    twins = ((file, copy.path / file.relative_to(folder.path)) for file in files)
    return all(twin.is_file() and filecmp.cmp(file, twin, shallow=False) for file, twin in twins)


def _copy(files: list[Path], source: Path, target: Path) -> None:
    shutil.rmtree(unfinished := source / ".copy", ignore_errors=True)
    with disk.writing(target):
        (unfinished / "model").mkdir(parents=True)
        for file in files:
            sync(Path(shutil.copy(file, unfinished / file.relative_to(source))))
        target.parent.mkdir(exist_ok=True)
        put_in_place(unfinished, target)
