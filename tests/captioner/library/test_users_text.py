"""What the user typed stays, in the form in which they saved it."""

import json
import multiprocessing
import os
import stat
import time
import unicodedata
from pathlib import Path

import pytest

from captioner import Captioner
from tests.captioner.library.conftest import caption, counts, draw, edit, table

pytestmark = pytest.mark.usefixtures("engine")
MINE = "A child’s duck, near a café."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"file;caption\r\npics/a.png;{MINE}\r\n", "cp1252"),
        (f"file;caption;stars\r\npics/a.png;{MINE};5\r\n", "utf-8-sig"),
        (f"file\tcaption\r\npics/a.png\t{MINE}\r\n", "utf-16"),
        (f'sep=;\r\nMy photos, 2026;;\r\nImage;;\r\n;;\r\nFile Name;Caption;;\r\npics\\a.png;"{MINE}";;\r\n', "utf-8"),
        (f' File , Caption\n  \n./pics/a.png, "{MINE}"\nTotal: 1\n', "utf-8"),
        (f"file,caption,names,confidence\rpics/a.png,{MINE},,\r", "utf-8"),
        ('file,caption\npics/a.png,"Stop" sign, on a road\n', "utf-8"),
        ('file,caption\npics/a.png,"Two\nlines"\n', "utf-8"),
        (f"pics/a.png,{MINE}\n", "utf-8"),
        ("pics/a.png,Mine\nfile,caption\n", "utf-8"),
        ('Datei,Note,Caption\npics/a.png,,"Mine" \n', "utf-8"),
        ("file,caption,File name\npics/a.png,Mine,a.png\n", "utf-8"),
    ],
)
def test_a_table_keeps_its_form_and_its_mode(text, encoding, engine):
    (out := Path("c.csv")).write_bytes(before := text.encode(encoding))
    out.chmod(0o600)
    assert counts("pics", "--out", out) == (2, 0, 1)
    assert out.read_bytes().startswith(before) and stat.S_IMODE(out.stat().st_mode) == 0o600
    added = out.read_bytes().decode(encoding)[len(text) :].splitlines(keepends=True)
    separator, newline = next(each for each in ";\t," if each in text), text[len(text.rstrip("\r\n")) :]
    assert [line.startswith(("pics/b.png" + separator, "pics/trip/c.png" + separator)) for line in added] == [True] * 2
    assert added[0].endswith(newline) and engine.caption_of(2) in added[0]
    assert counts("pics", "--out", out) == (0, 2, 1)


def test_a_letter_that_the_code_page_lacks_changes_the_encoding_and_keeps_the_old_file():
    Path("c.csv").write_bytes(before := f'file,caption\r\npics/a.png,"{MINE}"\r\n'.encode("cp1252"))
    draw("pics/犬.png", 9)
    assert "is now in UTF-8" in caption("pics", "--out", "c.csv").stderr
    assert table()[0] == ("pics/a.png", MINE) and "pics/犬.png" in dict(table())
    assert [path.read_bytes().startswith(before) for path in Path().glob("c.csv.*.bak")] == [True]


def test_a_list_of_files_gets_psnocs_columns_and_a_link_stays_a_link(engine):
    Path("real.csv").write_text("file,stars\npics/a.png,5,old\n")
    Path("c.csv").symlink_to("real.csv")
    caption("pics/a.png", "--out", "c.csv")
    expected = f'file,stars,,caption,names,confidence\npics/a.png,5,old,"{engine.caption_of(1)}",,\n'
    assert Path("c.csv").is_symlink() and Path("real.csv").read_text() == expected


@pytest.mark.parametrize(
    "typed", ['one.", and more,', 'one.",,,more', 'one.",Rex,', 'one.",Shade,', 'one.",,5', 'one.",,check this']
)
def test_text_typed_beside_psnocs_caption_is_kept(typed, engine):
    caption("pics/a.png", "--out", "c.csv")
    edit("c.csv", 'one.",,', typed)
    engine.fingerprint = "two"
    caption("pics", "--out", "c.csv")
    assert typed.removeprefix("one.") in Path("c.csv").read_text()


def test_an_emptied_caption_is_written_again_and_overwrite_spares_other_columns(engine):
    Path("c.csv").write_text("file,caption,stars\npics/a.png,,5\npics/b.png,Mine,4\n")
    assert counts("pics", "--out", "c.csv") == (2, 0, 1)
    assert counts("pics", "--out", "c.csv", "--overwrite") == (1, 2, 0)
    assert f'pics/b.png,"{engine.caption_of(2)}",4\n' in Path("c.csv").read_text()


@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
def test_edits_during_a_run_are_kept(flags, engine):
    def type_in_a_spreadsheet():
        if engine.seen == 2:  # the first two are saved, and the third is being written
            lines = ["file;caption", f"pics/a.png;{MINE}", "pics/trip/c.png;Mine, too"]
            Path("c.csv").write_bytes("".join(f"{line}\r\n" for line in lines).encode("cp1252"))

    engine.meanwhile = type_in_a_spreadsheet
    assert counts("pics", "--out", "c.csv", *flags) == (1, 0, 2)
    lines = Path("c.csv").read_bytes().decode("cp1252").splitlines()
    assert lines[1:] == [f"pics/a.png;{MINE}", "pics/trip/c.png;Mine, too", f"pics/b.png;{engine.caption_of(2)}"]


def test_a_file_broken_during_a_run_stays_as_it_was_left_and_no_caption_is_lost(engine):
    broken = 'file,caption\npics/a.png,"Mine\n'
    engine.meanwhile = lambda: engine.seen == 1 and Path("c.csv").write_text(broken)
    told = caption("pics", "--out", "c.csv", status=1).stderr
    assert "c.csv, line 2" in told and "The new captions are kept" in told
    assert (Path("c.csv").read_text(), engine.seen) == (broken, 3)
    edit("c.csv", '"Mine', "Mine")
    assert (counts("pics", "--out", "c.csv"), engine.seen) == ((2, 0, 1), 3)


def test_an_edit_in_the_last_moment_before_a_save_is_kept(monkeypatch):
    caption("pics/a.png", "--out", "c.csv")
    edits = [lambda: edit("c.csv", "Shade 1", "Mine")]
    monkeypatch.setattr("captioner.library.user_files.sync", lambda _: edits and edits.pop()())
    assert counts("pics", "--out", "c.csv") == (2, 0, 1)
    assert table()[0][1].startswith("Mine") and len(table()) == 3


@pytest.mark.slow
def test_runs_at_the_same_time_all_land(engine):
    def run(folder):
        engine.meanwhile = lambda: time.sleep(0.002)
        Captioner().write(folder, "c.csv")

    for number in range(60):
        draw(f"many/{number % 3}/{number}.png", number)
    runs = [multiprocessing.get_context("fork").Process(target=run, args=(f"many/{each}",)) for each in range(3)]
    for step in (multiprocessing.Process.start, multiprocessing.Process.join):
        for each in runs:
            step(each)
    assert sorted(table()) == sorted((f"many/{n % 3}/{n}.png", engine.caption_of(n)) for n in range(60))


@pytest.mark.parametrize(
    ("out", "text"),
    [
        ("c.csv", "name,price\nfig,3\n"),
        ("c.csv", "image,label\na.png,3\n"),
        ("c.json", '{"a": 1}'),
        ("c.json", "[" * 100_000),
        ("c.jsonl", "{"),
        ("c.jsonl", '{"a":' * 100_000),
    ],
    ids=lambda value: value[:12],
)
def test_another_file_is_never_replaced(out, text, engine):
    Path(out).write_text(text)
    assert "It is untouched" in caption("pics", "--out", out, "--overwrite", status=1).stderr
    assert (Path(out).read_text(), engine.seen) == (text, 0)


@pytest.mark.parametrize("out", ["c.json", "c.jsonl"])
def test_json_keeps_edits_and_other_keys(out, engine):
    caption("pics", "--out", out)
    edit(out, '"Shade 1', '"Mine')
    edit(out, '"file": "pics/b.png"', '"file": "pics/b.png", "stars": 5')
    engine.fingerprint = "two"
    assert counts("pics", "--out", out) == (2, 0, 1)
    rows = [json.loads(line.rstrip(",")) for line in Path(out).read_text().splitlines() if line.startswith("{")]
    assert [(row["caption"], row.get("stars")) for row in rows[:2]] == [
        ("Mine, by model one.", None),
        (engine.caption_of(2), 5),
    ]


@pytest.mark.parametrize("name", [unicodedata.normalize("NFD", "Léa.png"), " a.png", "=a.png", 'a, "b".png'])
def test_an_odd_name_has_one_row(name, engine):
    draw(f"odd/{name}", 7)
    for expected in ((1, 0, 0), (0, 1, 0)):
        assert counts("odd", "--out", "odd/c.csv") == expected
    assert not table("odd/c.csv")[0][0].startswith("=")
    typed = unicodedata.normalize("NFC", name).replace('"', '""')
    Path("odd/c.csv").write_text(f'file,caption\n"{typed}","{engine.caption_of(7)}"\n"{typed.strip()}",Mine\n')
    assert counts("odd", "--out", "odd/c.csv") == (0, 0, 1)
    assert [text for _, text in table("odd/c.csv")] == ["Mine"]


def test_a_caption_never_becomes_a_formula(engine):
    engine.caption_of = lambda shade: f"@Bo is {engine.fingerprint}."
    for engine.fingerprint in ("here", "there"):
        assert counts("pics/a.png", "--out", "c.csv") == (1, 0, 0)
        assert table() == [("pics/a.png", f"'@Bo is {engine.fingerprint}.")]


def test_text_files_keep_the_users_own(engine):
    Path("pics/a.txt").write_bytes(mine := f"{MINE}\r\n".encode("cp1252"))
    engine.meanwhile = lambda: Path("pics/b.txt").write_text("Typed meanwhile")
    assert counts("pics", "--txt") == (1, 0, 2)
    assert (Path("pics/a.txt").read_bytes(), Path("pics/b.txt").read_text()) == (mine, "Typed meanwhile")
    draw("pics/trip/c.jpg", 5)
    assert "would share c.txt" in caption("pics", "--txt", "--overwrite", status=1).stderr
    assert Path("pics/a.txt").read_text() == engine.caption_of(1) + "\n"


def test_a_read_only_folder_is_named_once_and_the_rest_go_on(engine, monkeypatch):
    Path("pics").chmod(0o555)
    if os.geteuid() == 0:  # who may write anywhere
        monkeypatch.setattr(
            os, "access", lambda path, mode: Path(path).exists() and Path(path).stat().st_mode >> 6 & mode
        )
    assert caption("pics", "--txt", status=1).stderr.count("pics is read-only") == 1
    assert ([*map(str, Path().rglob("*.txt"))], engine.seen) == (["pics/trip/c.txt"], 1)
