import pytest
import torch

from captioner.families.updown.settings import VectorSettings
from captioner.families.updown.vectors import embedding_vectors, glove_vectors
from captioner.families.updown.words import first_words
from synth.core.errors import UserError

GLOVE = ". . . 9 9 9\na 1 2 3\nat name@domain.com 7 7 7\nat 4 5 6\n2 0.5 -1e-2 0\ncafé 1 1 1\n"


@pytest.mark.parametrize(
    "content",
    [GLOVE, "6 3\n" + GLOVE, GLOVE.replace("\n", " \r\n"), "\ufeff" + GLOVE.partition("\n")[2], "\n" + GLOVE + "\n"],
    ids=["plain", "header", "crlf", "bom", "blank lines"],
)
def test_glove_is_read_as_it_is_saved(tmp_path, content):
    (tmp_path / "glove.txt").write_bytes(content.encode())
    found = glove_vectors(["a", "at", "2", "café", "absent"], tmp_path / "glove.txt")
    expected = {"a": [1, 2, 3], "at": [4, 5, 6], "2": [0.5, -0.01, 0], "café": [1, 1, 1]}
    assert {word: vector.tolist() for word, vector in found.items()} == {
        w: pytest.approx(v) for w, v in expected.items()
    }


def test_a_cut_glove_line_is_named(tmp_path):
    (tmp_path / "glove.txt").write_text("a 1 2 3\nat 4 5")
    with pytest.raises(UserError, match="line 2: expected 3 numbers"):
        glove_vectors(["a", "at"], tmp_path / "glove.txt")


def test_glove_must_have_each_novel_word(tmp_path):
    (tmp_path / "glove.txt").write_text(GLOVE + "bus 3 2 1\n", encoding="utf-8")
    settings, captions = VectorSettings(source="glove", file="glove.txt", min_count=1), [["a", "thingy", "at"]]
    vocabulary, vectors = first_words(captions, {"bus": ("bus", "busses")}, settings, tmp_path)
    assert vocabulary.words[2:] == ("a", "at", "bus")
    assert vectors[4].tolist() == [3, 2, 1]
    with pytest.raises(UserError, match="no vector for 'zebra'"):
        first_words(captions, {"zebra": ("zebra", "zebras")}, settings, tmp_path)


@pytest.mark.slow
def test_model_embeddings_put_like_words_together_whatever_else_is_asked():
    found = embedding_vectors(["couch", "sofa", "running", "shiba"], VectorSettings(), None)
    similarity = {word: torch.cosine_similarity(found["couch"], vector, dim=0) for word, vector in found.items()}
    assert similarity["sofa"] > similarity["running"] + 0.3
    assert torch.equal(embedding_vectors(["shiba"], VectorSettings(), None)["shiba"], found["shiba"])
