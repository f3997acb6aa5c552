"""What happens when Java misbehaves, with scripts in its place. The real METEOR runs in test_score_command.py."""

import json
import os
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from captioner.metrics import java
from captioner.metrics.report import score_captions, score_split
from synth.words.naming import NameMatcher

pycocoevalcap = pytest.importorskip("pycocoevalcap")

PREDICTIONS = {1: "a red bus", 2: "a cat"}
REFERENCES = {1: ["a red bus"], 2: ["a brown dog"]}


@pytest.fixture
def fake_java(tmp_path, monkeypatch):
    def install(code, version="11.0.2"):
        code = f"if sys.argv[1] == '-version': sys.exit('openjdk version \"{version}\"')\n{code}"
        java._java_version.cache_clear()
        program = tmp_path / "java"
        program.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{code}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


def test_without_java_the_rest_stands(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert set(java.java_metric_obstacles()) == {"meteor", "spice"}
    report = score_split(PREDICTIONS, REFERENCES, set(), NameMatcher({}), java=True)
    assert (report["in_domain"]["meteor"], report["in_domain"]["spice"]) == (None, None)
    assert report["in_domain"]["cider"] == pytest.approx(375)
    assert "no `java`" in report["unavailable"]["meteor"]


def test_spice_without_its_models_starts_nothing(fake_java, monkeypatch):
    fake_java("")
    monkeypatch.setattr(java, "SPICE_FILES", ("absent.jar",))
    java.java_metric_obstacles()  # asks for the version, once
    monkeypatch.setattr(java.subprocess, "Popen", lambda *_, **__: pytest.fail("a process was started"))
    with pytest.raises(java.MetricUnavailable, match=r"python -m pycocoevalcap\.spice\.get_stanford_models"):
        java.java_scores("spice", [([["a"]], [[["a"]]])])


@pytest.mark.parametrize("lines_answered", [0, 2])
def test_java_that_dies_gives_its_reason(fake_java, lines_answered):
    answer = "sys.stdin.readline(); print('1 ' * 23, flush=True)"
    fake_java(f"for _ in range({lines_answered}): {answer}\nsys.exit('java.lang.OutOfMemoryError: heap')")
    report = score_captions(PREDICTIONS, REFERENCES)
    assert report["meteor"] is None
    assert "OutOfMemoryError: heap" in report["unavailable"]["meteor"]


def test_java_that_hangs_is_stopped(fake_java, tmp_path, monkeypatch):
    held = tmp_path / "held"
    fake_java(f"import fcntl\nfile = open({str(held)!r}, 'w'); fcntl.flock(file, fcntl.LOCK_EX); time.sleep(600)")

    java.java_metric_obstacles()

    class RunsOutOnceJavaIsUp(java.subprocess.Popen):
        def wait(self, timeout=None):
            while timeout and not held.exists() and self.poll() is None:
                time.sleep(0.05)
            return super().wait(timeout and 0.1)

    monkeypatch.setattr(java.subprocess, "Popen", RunsOutOnceJavaIsUp)
    with pytest.raises(java.MetricUnavailable, match="no answer within 300 seconds"):
        java.java_scores("meteor", [([["a"]], [[["a"]]])])
    with FileLock(held, timeout=30) as lock:  # only Java's death frees it
        assert lock.is_locked


def test_spice_scores_each_subset_and_writes_nothing_into_its_package(fake_java, tmp_path, monkeypatch):
    seen = tmp_path / "seen.json"
    fake_java(
        f"json.dump([sys.argv, os.environ['JDK_JAVA_OPTIONS']], open({str(seen)!r}, 'w'))\n"
        "rows = json.load(open(sys.argv[4]))[::-1]\n"
        "scores = [{'image_id': r['image_id'], 'scores': {'All': {'f': r['test'] in r['refs']}}} for r in rows]\n"
        "json.dump(scores, open(sys.argv[sys.argv.index('-out') + 1], 'w'))"
    )
    monkeypatch.setattr(java, "SPICE_FILES", ())
    right, wrong = ([["a"]], [[["a"]]]), ([["a"], ["b"]], [[["a"]], [["c"]]])
    assert [scores[0] for scores in java.java_scores("spice", [right, wrong])] == [1, 0.5]
    arguments, options = json.loads(seen.read_text())
    assert "--add-opens=java.base/java.lang=ALL-UNNAMED" in options
    assert not any(Path(argument).is_relative_to(next(iter(pycocoevalcap.__path__))) for argument in arguments)


@pytest.mark.parametrize(("version", "works"), [("1.8.0_392", True), ("14", True), ("15.0.1", False), ("21", False)])
def test_a_java_without_nashorn_is_known_beforehand(fake_java, monkeypatch, version, works):
    fake_java("", version)
    monkeypatch.setattr(java, "SPICE_FILES", ())
    obstacles = java.java_metric_obstacles()
    assert (obstacles == {}) if works else (list(obstacles) == ["spice"] and "Java 8 or 11" in obstacles["spice"])
