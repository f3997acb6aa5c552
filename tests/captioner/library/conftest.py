"""The real index, files and command, around an engine that needs no weights: it names a photo's colour."""

import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from captioner.cli import main
from captioner.engines.engine import Caption, Engine


class ColourEngine(Engine):
    batch_size, fingerprint = 8, "one"

    def __init__(self):
        self.seen, self.meanwhile = 0, lambda: None

    def caption(self, photos, requests):
        self.meanwhile()
        self.seen += len(photos)
        return [Caption(self.caption_of(photo[0, 0, 0])) for photo in photos]

    def caption_of(self, shade):
        return f"Shade {shade}, by model {self.fingerprint}."


def draw(path, shade):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    picture = Image.new("RGB", (8, 8), (shade, 0, 0))
    picture.putpixel((4, 4), (255, 255, 255))  # or it would be blank
    picture.save(path, "PNG")


def caption(*arguments, status=0):
    result = CliRunner().invoke(main, ["caption", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def counts(*arguments, status=0):
    told = json.loads(caption(*arguments, "--json", status=status).stdout)
    return told["captioned"], told["up_to_date"], told["kept"]


def table(path="c.csv"):
    rows = csv.reader(io.StringIO(Path(path).read_text(encoding="utf-8-sig"), newline=""))
    return [tuple(cells[:2]) for cells in rows][1:]


def edit(path, old, new):
    data = Path(path).read_bytes()
    assert old.encode() in data
    Path(path).write_bytes(data.replace(old.encode(), new.encode()))


@pytest.fixture
def engine(tmp_path, monkeypatch):
    """In an empty folder with three photos."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("captioner.engines.choosing.LocalEngine", lambda *_: made)
    monkeypatch.setattr("captioner.library.user_files.SECONDS_TO_SETTLE", 0)
    monkeypatch.setattr("captioner.library.updating.MOST_TIME_SAVING", 1e9)
    for shade, name in enumerate(("pics/a.png", "pics/b.png", "pics/trip/c.png"), 1):
        draw(name, shade)
    made = ColourEngine()
    return made
