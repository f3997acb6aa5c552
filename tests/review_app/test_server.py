"""Nothing here opens a socket to anywhere: the look-ups and the start of the app are mocks."""

import socket
from unittest.mock import MagicMock, Mock

import pytest
from click.testing import CliRunner
from streamlit import config, net_util
from streamlit.web import bootstrap
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from review_app.server import configure
from synth.cli import main
from synth.review.serving import Launch


@pytest.fixture
def look_up(monkeypatch):
    look_up = Mock(return_value=None)
    monkeypatch.setattr(net_util, "get_external_ip", look_up)
    monkeypatch.setattr(net_util, "get_internal_ip", look_up)
    return look_up


@pytest.fixture
def start(workspace, monkeypatch):
    def start(*arguments):
        monkeypatch.setattr("os.execv", execv := Mock())
        result = CliRunner().invoke(main, ["review", "--workspace", str(workspace.root), "--port=0", *arguments])
        return result, Launch.from_json(execv.call_args.args[1][-1]) if execv.called else None

    return start


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_foreign_pages_are_refused_without_a_look_up_whatever_the_user_configured(look_up, host, tmp_path, monkeypatch):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text("browser.gatherUsageStats = true\nserver.enableCORS = false\n")
    monkeypatch.chdir(tmp_path)
    bootstrap.load_config_options(configure(Launch(".", {}, None, host, 8501, False), "secret"))
    assert (config.get_option("server.address"), config.get_option("browser.gatherUsageStats")) == (host, False)
    assert _is_origin_allowed("http://localhost:8501", "localhost:8501")
    assert not _is_origin_allowed("http://elsewhere.example", "localhost:8501")
    assert not _is_origin_allowed("http://rebound.example:8501", "rebound.example:8501")
    assert _is_origin_allowed("http://192.0.2.7:8501", "192.0.2.7:8501") == (host == "0.0.0.0")
    look_up.assert_not_called()


def test_it_listens_on_loopback_and_warns_when_told_otherwise(start, monkeypatch):
    monkeypatch.setattr("socket.create_server", MagicMock())
    result, launch = start()
    assert (launch.host, result.stderr) == ("127.0.0.1", "")
    result, launch = start("--host", "0.0.0.0")
    assert launch.host == "0.0.0.0"
    assert "Whoever has the address" in result.stderr


def test_a_busy_port_or_an_unknown_set_is_a_message(start):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result, launch = start("--port", str(busy.getsockname()[1]))
    assert (launch, "is in use" in result.stderr) == (None, True)
    result, launch = start("--pairs", "nope")
    assert (launch, "no set of pairs named 'nope'" in result.stderr) == (None, True)
