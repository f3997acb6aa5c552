import pytest

from synth.data.records import Box, Rect
from synth.pairs.records import Pair, PairCaption, Paste
from synth.workspace import Workspace

BOX = Rect(1.5, 2, 30, 40)


def _pair(name, *, novel="pizza", host=None, donor=None, noise=0.1, signals=(), captions=None):
    texts = captions or (f"A {novel} on a plate.", f"Someone cuts a {novel}.")
    return Pair(
        id=name,
        recipe="paper",
        novel=novel,
        candidate="cake",
        host_id=f"host-{name}" if host is None else host,
        pastes=(Paste(BOX, f"donor-{name}" if donor is None else donor, BOX, BOX),),
        captions=tuple(PairCaption(text.replace(novel, "cake"), text) for text in texts),
        image=f"pairs/{name}.jpg",
        boxes=(Box(7, novel, BOX, segmentation={"size": [4, 4], "counts": "52203"}),),
        noise=noise,
        signals=tuple(signals),
    )


@pytest.fixture(scope="session")
def make_pair():
    return _pair


@pytest.fixture(scope="session")
def make_store(tmp_path_factory):
    """A store whose current set, "main", has these pairs. It needs no photos."""

    def make(pairs):
        folder = tmp_path_factory.mktemp("store")
        (folder / "psnoc.toml").write_text('preset = "demo"\n[data]\ncoco = "unused"\n')
        store = Workspace.open(folder).pairs
        store.open_set("main", "paper", 0, {})
        store.add(None, enumerate(pairs))
        return store

    return make


@pytest.fixture
def store(make_store):
    """Pairs a to d, worst last."""
    return make_store([_pair(name, noise=place / 4) for place, name in enumerate("abcd")])
