from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from captioner.index.paths import UnreadablePhoto, stamp_of
from captioner.index.store import Photo
from captioner.library.reading import Reader


@pytest.fixture
def files(tmp_path):
    for number in range(6):
        Image.new("L", (40 + number, 40)).save(tmp_path / f"{number}.png")
    return sorted(map(str, tmp_path.glob("*.png")))


def width(reader, file):
    return reader.pixels(Photo(file, "", stamp_of(file))).shape[1]


@pytest.mark.parametrize(("needed", "read"), [([0, 3], [0, 3]), ([0, 1, 2], [0, 1, 2, 3, 4])])
def test_it_reads_ahead_only_in_a_row_of_needed_photos_and_none_twice(files, needed, read, monkeypatch):
    seen, pixels = [], Photo.pixels
    monkeypatch.setattr(Photo, "pixels", lambda photo: seen.append(files.index(photo.file)) or pixels(photo))
    reader = Reader(files)
    assert [width(reader, files[place]) for place in needed] == [40 + place for place in needed]
    reader._workers.shutdown()
    assert sorted(seen) == read


def test_a_photo_that_changed_after_it_was_read_ahead_is_read_again(files):
    with closing(Reader(files)) as reader:
        assert [width(reader, file) for file in files[:3]] == [40, 41, 42]
        for coming in reader._coming.values():
            coming.result()
        Image.new("RGB", (99, 40)).save(files[3])
        Path(files[4]).write_text("not a photo")
        assert width(reader, files[3]) == 99
        with pytest.raises(UnreadablePhoto):
            width(reader, files[4])
