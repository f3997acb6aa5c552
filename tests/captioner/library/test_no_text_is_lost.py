"""Runs, kills, failed saves, moves, and good and broken edits, in any order. The user's text outlives each of them."""

import csv
import io
import multiprocessing
import os
import tempfile
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from captioner import Captioner
from captioner.index.store import Index
from synth import UserError, listening
from tests.captioner.library.conftest import draw

ANY = st.integers(0, 99)
FORMS = st.sampled_from([("utf-8", ","), ("utf-8-sig", ";"), ("cp1252", ";"), ("utf-16", "\t")])
EDITS = st.tuples(st.sampled_from(["caption", "new row", "unquoted comma", "open quote", "text file"]), ANY, FORMS)


class Library(RuleBasedStateMachine):
    def __init__(self, engine, out):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.inside = chdir(self.folder.name)
        self.inside.__enter__()
        self.engine, self.out, self.numbers = engine, Path("pics", out), count(1)
        self.typed, self.form, self.is_broken = [], ("utf-8", ","), False
        for _ in range(3):
            self.add_a_photo()

    def teardown(self):
        self.inside.__exit__()
        self.folder.cleanup()

    def photo(self, number):
        photos = sorted(Path("pics").rglob("*.png"))
        return photos[number % len(photos)]

    def text(self):
        return self.out.read_bytes().decode(self.form[0]) if self.out.exists() else ""

    def rows(self):
        rows = [*csv.reader(io.StringIO(self.text(), newline=""), delimiter=self.form[1])]
        return rows or [["file_name", "text"]]

    def write(self):
        with suppress(UserError), listening(lambda _: None):
            Captioner().write("pics")
            return Captioner().write("pics", self.out)

    @rule()
    def add_a_photo(self):
        number = next(self.numbers)
        draw(f"pics/{number % 2}/{number}.png", number)

    @rule(which=ANY, how=st.sampled_from(["rename", "replace", "delete"]))
    def change_a_photo(self, which, how):
        if how == "rename":
            self.photo(which).rename(f"pics/{next(self.numbers)}.png")
        elif how == "replace":
            draw(self.photo(which), next(self.numbers))
        else:
            self.photo(which).unlink()
            self.add_a_photo()

    @rule()
    def change_the_model(self):
        self.engine.fingerprint = str(next(self.numbers))

    @rule(edit=EDITS)
    def edit(self, edit):
        (kind, which, form), words = edit, f"my café {next(self.numbers)}!"
        if kind == "text file":
            path = self.photo(which).with_suffix(".txt")
            path.write_bytes(((path.read_bytes() + b" ") if path.exists() else b"") + words.encode())
        elif kind in ("unquoted comma", "open quote") or self.is_broken:
            file = self.photo(which).relative_to("pics")
            line = f'{file},"{words}' if kind == "open quote" else f"{file},a dog,{words},too,long"
            before = self.text() or "file_name,text\r\n"
            self.out.write_bytes(f"{before}{line.replace(',', self.form[1])}\r\n".encode(self.form[0]))
            self.is_broken |= kind == "open quote"
        else:
            rows = self.rows()
            if kind == "caption" and rows[1:]:
                rows[1:][which % len(rows[1:])][1] += f", {words}"
            else:
                rows.append([str(self.photo(which).relative_to("pics")), words])
            self.save(rows, form)
        self.typed.append(words)

    def save(self, rows, form):
        csv.writer(text := io.StringIO(newline=""), delimiter=form[1]).writerows(rows)
        self.out.write_bytes(text.getvalue().encode(form[0]))
        self.form = form

    @precondition(lambda self: self.is_broken)
    @rule()
    def mend(self):
        lines = self.text().replace('"my', "my").splitlines()
        self.save([next(csv.reader([line], delimiter=self.form[1])) for line in lines], self.form)
        self.is_broken = False

    @rule()
    def run(self):
        written = self.write()
        if not self.is_broken:
            assert written and not written.problems
            for photo in Path("pics").rglob("*.png"):
                rows = [row for row in self.rows() if row[0] == str(photo.relative_to("pics"))]
                newest = f"by model {self.engine.fingerprint}."
                assert any("my café" in "".join(row) for row in rows) or [row[1][-len(newest) :] for row in rows] == [
                    newest
                ]
                assert any(each in photo.with_suffix(".txt").read_text() for each in ("my café", newest))

    @rule(edit=EDITS, moment=st.integers(0, 3))
    def run_while_editing(self, edit, moment):
        """Between two captions, or while a file is being saved."""
        moments = count()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self.engine, "meanwhile", lambda *_: next(moments) == moment and self.edit(edit))
            patch.setattr("captioner.library.user_files.sync", self.engine.meanwhile)
            self.write()

    @rule(moment=st.integers(0, 3))
    def run_with_a_failed_save(self, moment):
        def replace(*arguments):
            if next(moments) >= moment:
                raise PermissionError(13, "Permission denied")
            return real(*arguments)

        real, moments = Path.replace, count()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, "replace", replace)
            self.write()

    @rule(moment=st.integers(0, 20))
    def run_and_be_killed(self, moment):
        def doomed():
            def dying(real):
                return lambda *arguments: os._exit(9) if next(moments) == moment else real(*arguments)

            moments = count()
            Index.save, Path.replace, os.fsync = map(dying, (Index.save, Path.replace, os.fsync))
            self.write()

        (process := multiprocessing.get_context("fork").Process(target=doomed)).start()
        process.join()
        assert process.exitcode in (0, 9)

    @invariant()
    def all_that_was_typed_is_there(self):
        others = [*Path("pics").rglob("[0-9]*.txt"), *Path("pics").glob(".*-of-deleted-photos.jsonl")]
        everything = self.text() + "".join(path.read_text().replace("\\u00e9", "é") for path in others)
        assert [words for words in self.typed if words not in everything] == []


@pytest.mark.slow
@pytest.mark.parametrize("out", ["captions.csv", "metadata.csv"])
def test_no_text_of_the_users_is_lost(out, engine):
    options = settings(max_examples=15, stateful_step_count=20)
    run_state_machine_as_test(lambda: Library(engine, out), settings=options)
