"""From COCO-format data to an evaluated model: the commands, and where each step stands."""

import json
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from synth.core.errors import UserError
from synth.data.coco import read_json
from synth.jobs.records import Command
from synth.jobs.running import answer_of
from synth.workbench.bench import Bench, modified

DEFAULT_RUN = "default"
STEP_TITLES = {"step1": "step I", "step2": "step II", "step3": "step III", "all": "steps I, II and III"}


@dataclass(frozen=True)
class Step:
    step: str
    state: str
    detail: str | None
    scores: dict[str, float | None] | None  # on the test split, once it has been evaluated


def read_data(bench: Bench, folder: Path, novel: str, preset: str) -> None:
    flags = {"coco": str(folder), "novel": novel.strip(), "preset": preset or bench.overrides.get("preset")}
    if (folder / "splits" / "train.txt").is_file():
        flags["splits"] = str(folder / "splits")
    arguments = "init", *(f"--{flag}={value}" for flag, value in flags.items() if value)
    bench.start("training", Command(program="synth", arguments=arguments, title="Read the data"))


def generate(bench: Bench, set_name: str | None, k: str = "", recipe: str = "") -> None:
    if k.strip() and not (k.strip().isdecimal() and int(k)):
        raise UserError(f"K must be a whole number from 1 up, not '{k:.20}'.")
    _generate(
        bench,
        "Generate pairs",
        set_name,
        *(f"--{flag}={value}" for flag, value in (("k", k.strip()), ("recipe", recipe)) if value),
    )


def top_up(bench: Bench, set_name: str | None) -> None:
    _generate(bench, "Top up the pairs", set_name, "--top-up")


def repaint(bench: Bench, set_name: str | None) -> None:
    _generate(bench, "Paint missing pictures", set_name, "--repaint")


def _generate(bench: Bench, title: str, set_name: str | None, *flags: str) -> None:
    arguments = "generate", *flags, *([f"--pairs={set_name}"] if set_name else []), *bench.flags()
    bench.start("training", Command(program="synth", arguments=arguments, title=title))


class Run:
    def __init__(self, bench: Bench, name: str | None = None) -> None:
        self._bench, self.name = bench, name or DEFAULT_RUN
        self.all = sorted({DEFAULT_RUN, *(path.name for path in bench.root.glob("runs/*") if path.is_dir())})
        if self.name not in self.all:
            raise UserError(f"There is no run '{self.name}' here. Choose {', '.join(self.all)}.")
        self.folder = bench.root / "runs" / self.name

    @property
    def has_begun(self) -> bool:
        return any(self.folder.glob("step*"))

    def steps(self, pairs_version: Hashable) -> list[Step]:
        """Asks `captioner status`, but only when something has changed that bears on its answer."""
        bench = self._bench
        inputs = (bench.root / name for name in ("psnoc.toml", "catalog.sqlite", "additions.sqlite"))
        files = *inputs, *self.folder.glob("*/record.json"), *self.folder.glob("*/unfinished")
        running = bench.is_busy("training")
        stamp = [(path, path.is_file() and modified(path)) for path in files], running or pairs_version
        command = Command(program="captioner", arguments=("status", "--json", f"--run={self.name}", *bench.flags()))
        return [Step(**each, scores=self._scores(each["step"])) for each in _status(bench.root, command, repr(stamp))]

    def train(self, step: str, family: str | None, set_name: str | None) -> None:
        """`step` is "all", or as `steps` names it. What has been trained is evaluated next."""
        number, _, variant = step.partition("-")
        options = {"variant": variant, "family": family, "pairs": number in ("step2", "all") and set_name}
        flags = [f"--{flag}={value}" for flag, value in options.items() if value]
        trained = ("step1", "step2", "step3") if step == "all" else (step,)
        self._bench.start(
            "training", self._command("Train", "train", step, number, *flags), *map(self._evaluation, trained)
        )

    def evaluate(self, step: str) -> None:
        self._bench.start("training", self._evaluation(step))

    def _evaluation(self, step: str) -> Command:
        return self._command("Evaluate", "eval", step, f"--step={step}", "--no-java")

    def _command(self, verb: str, name: str, step: str, *arguments: str) -> Command:
        title = f"{verb} {STEP_TITLES[step.partition('-')[0]]}"
        return Command(
            program="captioner", arguments=(name, *arguments, f"--run={self.name}", *self._bench.flags()), title=title
        )

    def _scores(self, step: str) -> dict[str, float | None] | None:
        path = self.folder / step / "scores-test.json"
        if not path.is_file():
            return None
        report = read_json(path)
        outside, inside = report["out_of_domain"], report["in_domain"]
        return {"f1": outside.get("f1"), "outside": outside.get("cider"), "inside": inside.get("cider")}


def stale_reason(bench: Bench, name: str, pairs_version: Hashable) -> str | None:
    """For RUN:STEP."""
    run, _, step = name.partition(":")
    if not (bench.root / "runs" / run / step / "record.json").is_file():
        return None
    return next(
        (each.detail for each in Run(bench, run).steps(pairs_version) if (each.step, each.state) == (step, "stale")),
        None,
    )


@lru_cache(maxsize=8)
def _status(root: Path, command: Command, _stamp: str) -> list[dict[str, str]]:
    steps: list[dict[str, str]] = json.loads(answer_of(root, command))["steps"]
    return steps
