import pytest

from synth.rewriting.rewriter import Rewriter
from synth.words.lexicon import Lexicon


@pytest.fixture(scope="session")
def clean():
    return Rewriter(Lexicon.load(), "clean")


@pytest.fixture(scope="session")
def paper():
    return Rewriter(Lexicon.load(), "paper")
