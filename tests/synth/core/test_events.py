from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import synth
from synth.core import events


def test_a_script_gets_the_progress_and_stderr_gets_none(workspace, capsys):
    heard = []
    capsys.readouterr()
    with synth.listening(heard.append):
        synth.generate(workspace, "pizza", 3, "paper", workers=1)
    painting = [(event.kind, event.done, event.total) for event in heard if event.text == "Painting pizza"]
    assert (painting[0], painting[-1]) == (("start", 0, 3), ("end", 3, 3))
    assert capsys.readouterr().err == ""
    events.warn("[bold]after[/bold]")
    assert capsys.readouterr().err == "Warning: [bold]after[/bold]\n"


def test_each_thread_has_its_own_listener():
    both = Barrier(2)

    def work(name):
        heard = []
        with events.listening(heard.append):
            both.wait()
            events.note(name)
            both.wait()
        return [event.text for event in heard]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, "ab")) == [["a"], ["b"]]


def test_a_task_that_fails_still_ends():
    heard = []
    with events.listening(heard.append), pytest.raises(KeyError), events.progress("work", 5, 2) as advance:
        advance(1)
        raise KeyError
    assert [(event.kind, event.done) for event in heard] == [("start", 2), ("advance", 3), ("end", 3)]


def test_a_log_gets_a_line_now_and_then(monkeypatch, capsys):
    monkeypatch.setattr("synth.core.stderr.SECONDS_BETWEEN_LOG_LINES", 0)
    assert list(events.track("ab", "Reading")) == ["a", "b"]
    assert [line.split(",")[0] for line in capsys.readouterr().err.splitlines()] == ["Reading: 1/2", "Reading: 2/2"]
