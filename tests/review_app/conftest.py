import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlparse

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from synth.cli import main
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.jobs.records import jobs_in
from synth.jobs.running import cancel, log_of
from synth.review.serving import Launch
from synth.workspace import Workspace

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 90_000  # for a loaded machine: nothing here is timed
JOB_PATIENCE_MS = 900_000

MISFITS = """panel => {
    const wide = [...panel.querySelectorAll("header, main, dialog")].filter((box) => box.scrollWidth > box.clientWidth);
    const boxes = ["header", ".toolbar", ".verdicts", ".filters", ".fields", ".caption", ".job"].flatMap((group) =>
        [...panel.querySelectorAll(group)].map((each) =>
            [...each.querySelectorAll("a, button, input, select")].map((one) => [one, one.getBoundingClientRect()])));
    const overlap = (a, b) => Math.min(a.right, b.right) > Math.max(a.left, b.left) + 1
        && Math.min(a.bottom, b.bottom) > Math.max(a.top, b.top) + 1;
    const covered = boxes.flatMap((group) =>
        group.filter(([one, a]) => group.some(([other, b]) => one !== other && overlap(a, b))).map(([one]) => one));
    return [...wide, ...covered].map((each) => each.outerHTML.slice(0, 80));
}"""

expect.set_options(timeout=PATIENCE_MS)


class Server:
    """`synth review` in a process of its own."""

    def __init__(self, workspace, *flags):
        self.workspace, self.flags, self.port = workspace, flags, 0
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "synth", "review", "--port", str(self.port), *self.flags],
            cwd=self.workspace.root,
            env=os.environ | {"PSNOC_REVIEWER": "first"},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.port = urlparse(self.address).port

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def restart(self):
        self.kill()
        self.start()

    def run(self, *arguments):
        result = CliRunner().invoke(main, ["--workspace", str(self.workspace.root), *arguments])
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def listed(self):
        return {pair["id"]: pair for pair in json.loads(self.run("list", "--json"))}

    def judged(self):
        listed = self.listed().items()
        return {key: pair["reason"] or pair["status"] for key, pair in listed if pair["status"] != "unreviewed"}


class Tab:
    """A reviewer's browser. Each step returns once the panel has painted its answer."""

    def __init__(self, page, root):
        self.page, self.root = page, root

    def ready(self, selector=""):
        self.page.locator(f".panel[data-ready] {selector}").first.wait_for()

    def open(self, address, selector):
        self.page.goto(f".{address}" if address.startswith("/") else address)
        self.ready(selector)

    def go_to(self, title, selector):
        """By a link on the page, or else by way of the job that has that page."""
        link = self.page.get_by_role("link", name=title, exact=True)
        for job in self.page.locator("nav.main a").all()[1:]:
            if not link.count():
                job.click()
                self.ready()
        link.first.click()
        self.ready(selector)

    def press(self, key):
        self.page.keyboard.press(key)
        self.ready()

    def click(self, label):
        self.page.locator(".panel, dialog").last.get_by_role("button", name=label).first.click()
        self.ready()

    def drop(self, zone, *paths):
        """Drag files or folders from the desktop."""
        (target := self.page.locator(zone)).scroll_into_view_if_needed()
        box, devtools = target.bounding_box(), self.page.context.new_cdp_session(self.page)
        dragged = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            devtools.send(
                "Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": dragged}
            )

    def wait_for_failure(self):
        """Returns its message, which is on screen and names no command or flag."""
        expect(problem := self.page.locator(".job.failed .problem p")).to_be_visible(timeout=JOB_PATIENCE_MS)
        expect(self.page.locator(".job.failed")).to_be_in_viewport()
        self.ready()
        assert not re.search(r"`| --", problem.inner_text()), problem.inner_text()
        return problem.inner_text()

    def wait_for_jobs(self, last_title):
        """Until the latest job is that one, and has ended. It must have ended well."""
        expect(self.page.locator(".job.running")).to_have_count(0, timeout=JOB_PATIENCE_MS)
        latest = jobs_in(self.root)[0]
        assert (latest.command.title, latest.state) == (last_title, "done"), log_of(self.root, latest.id)
        self.ready()

    def assert_fits(self):
        """Nothing is wider than the screen, and no two controls lie over each other."""
        assert self.page.locator(".panel").evaluate(MISFITS) == [], self.page.url

    @property
    def cards(self):
        return self.page.locator(".card").evaluate_all("cards => cards.map((card) => card.dataset.pair)")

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
def app_root(tmp_path, monkeypatch):
    """An empty folder, on which this process acts as the app's server."""
    (root := tmp_path / "app").mkdir()
    monkeypatch.setattr(sys, "argv", ["app", Launch(str(root), {}, None, "127.0.0.1", 0, False).to_json()])
    return root


@pytest.fixture
def review(browser, tmp_path, monkeypatch):
    """Start the app on a workspace, and get it with a function that opens a tab.

    Any request that would leave this machine is stopped, and fails the test, as does any error in a script.
    """
    servers, contexts, faults = [], [], []
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))

    def stop(route):
        faults.append(route.request.url)
        route.abort()

    def start(workspace, *flags, opens_browser=False):
        servers.append(server := Server(workspace, *flags, *([] if opens_browser else ["--no-browser"])))

        def new_tab(beside=None):
            """In a browser of its own, or in that of the tab `beside`."""
            if beside:
                return Tab(beside.page.context.new_page(), workspace.root)
            context = browser.new_context(base_url=server.address, viewport={"width": 1366, "height": 768})
            contexts.append(context)
            context.set_default_timeout(PATIENCE_MS)
            context.route(lambda url: urlparse(url).hostname not in ("127.0.0.1", None), stop)
            context.on("weberror", lambda error: faults.append(error.error))
            return Tab(context.new_page(), workspace.root)

        return server, new_tab

    yield start
    for context in contexts:
        context.close()
    for server in servers:
        server.kill()
        for job in jobs_in(server.workspace.root):
            if job.pid != os.getpid():
                cancel(server.workspace.root, job)
    assert faults == []
