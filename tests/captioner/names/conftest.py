from pathlib import Path

from click.testing import CliRunner

from captioner.cli import main
from captioner.index.store import Index
from captioner.names.recognising import Recogniser
from captioner.names.scenes import RecognitionModels, Scene
from captioner.names.store import Taught


def run(*arguments, status=0, typed=None):
    result = CliRunner().invoke(main, [*map(str, arguments)], typed, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def seen(photo, threshold=0.76):
    """The names that the workspace here gives the photo."""
    taught = Taught.read(Path("taught"))
    with Index.opened(Path.cwd()) as index:
        scene = Scene(index.photo(str(photo)), index, RecognitionModels(taught, None))
        return [each.name.name for each in Recogniser(taught.names, threshold).recognise(scene) if each.sure]
