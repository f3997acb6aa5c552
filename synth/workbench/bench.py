"""A workspace's jobs, in two lanes, so that a long training does not keep anyone from teaching a name."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from synth.core.errors import UserError
from synth.core.layering import as_assignments
from synth.jobs import running
from synth.jobs.records import Command, Job, jobs_in, remove

Lane = Literal["names", "training"]

_starting = threading.Lock()


def lane_of(job: Job) -> Lane:
    return "names" if job.name in ("teach", "caption") else "training"


def modified(path: Path) -> int:
    """0 if there is no such file."""
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


@dataclass(frozen=True)
class Bench:
    root: Path
    overrides: Mapping[str, Any]  # from `synth review --set`

    def flags(self, tables: Iterable[str] | None = None) -> list[str]:
        """The overrides, or those in some tables, for a command."""
        wanted = self.overrides.keys() if tables is None else self.overrides.keys() & tables
        return [f"--set={each}" for each in as_assignments({key: self.overrides[key] for key in sorted(wanted)})]

    def jobs(self, lane: Lane | None = None) -> list[Job]:
        return [job for job in jobs_in(self.root) if lane in (None, lane_of(job))]

    def is_busy(self, lane: Lane) -> bool:
        return any(job.state == "running" for job in self.jobs(lane))

    def require_free(self, lane: Lane) -> None:
        if self.is_busy(lane):
            raise UserError("A job is still running. Wait for it, or cancel it.")

    def start(self, lane: Lane, *commands: Command) -> None:
        with _starting:
            self.require_free(lane)
            running.start(self.root, commands)

    def cancel(self, job_id: str) -> None:
        running.cancel(self.root, self._job(job_id))

    def resume(self, job_id: str) -> None:
        with _starting:
            self.require_free(lane_of(job := self._job(job_id)))
            running.resume(self.root, job)

    def dismiss(self, job_id: str) -> None:
        if (job := self._job(job_id)).state != "running":
            remove(self.root, job.id)

    def _job(self, job_id: str) -> Job:
        if (job := next((each for each in self.jobs() if each.id == job_id), None)) is None:
            raise UserError("That job is no longer listed.")
        return job
