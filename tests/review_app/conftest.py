import json
import os
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlparse

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from synth.cli import main
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.workspace import Workspace

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 90_000  # for a loaded machine: nothing here is timed

expect.set_options(timeout=PATIENCE_MS)


class Server:
    """`synth review` in a process of its own."""

    def __init__(self, workspace):
        self.workspace = workspace
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "synth", "review", "--no-browser", "--port", str(self.port)],
            cwd=self.workspace.root,
            env=os.environ | {"PSNOC_REVIEWER": "first"},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert f"http://127.0.0.1:{self.port}" in self.process.stdout.readline()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def listed(self):
        result = CliRunner().invoke(main, ["--workspace", str(self.workspace.root), "list", "--json"])
        return {pair["id"]: pair for pair in json.loads(result.stdout)}

    def judged(self):
        listed = self.listed().items()
        return {key: pair["reason"] or pair["status"] for key, pair in listed if pair["status"] != "unreviewed"}


class Tab:
    """A reviewer's browser. Each step returns once the panel has painted its answer."""

    def __init__(self, page):
        self.page = page

    def ready(self, selector=""):
        self.page.locator(f".panel[data-ready] {selector}").first.wait_for()

    def open(self, address, selector):
        self.page.goto(address)
        self.ready(selector)

    def go_to(self, title, selector):
        self.page.get_by_role("link", name=title, exact=True).first.click()
        self.ready(selector)

    def press(self, key):
        self.page.keyboard.press(key)
        self.ready()

    def click(self, label):
        self.page.locator(".panel").get_by_role("button", name=label).first.click()
        self.ready()

    @property
    def pair(self):
        return self.page.locator(".inspect").get_attribute("data-pair")

    def text(self, selector=".panel"):
        return self.page.locator(selector).first.inner_text()


@pytest.fixture(scope="session")
def chromium():
    if (path := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium on PATH")
    return path


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def generated(drawn_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    workspace = init_workspace(folder, drawn_data.coco, drawn_data.splits, drawn_data.novel, preset="demo")
    generate(workspace, k=30, recipe="paper", workers=1)
    return folder


@pytest.fixture
def pairs_workspace(generated, tmp_path):
    return Workspace.open(shutil.copytree(generated, tmp_path / "with pairs"))


@pytest.fixture
def review(browser):
    """Start the app on a workspace, and get it with a function that opens a tab.

    Any request that would leave this machine is stopped, and fails the test, as does any error in a script.
    """
    servers, contexts, faults = [], [], []

    def stop(route):
        faults.append(route.request.url)
        route.abort()

    def start(workspace):
        servers.append(server := Server(workspace))

        def new_tab():
            address = f"http://127.0.0.1:{server.port}"
            contexts.append(context := browser.new_context(base_url=address, viewport={"width": 1366, "height": 768}))
            context.set_default_timeout(PATIENCE_MS)
            context.route(lambda url: urlparse(url).hostname not in ("127.0.0.1", None), stop)
            context.on("weberror", lambda error: faults.append(error.error))
            return Tab(context.new_page())

        return server, new_tab

    yield start
    for context in contexts:
        context.close()
    for server in servers:
        server.kill()
    assert faults == []
