"""Serves a lake with the real command, and drives the pages in headless Chromium."""

import os
import shutil
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import free_port, serving

HEADLESS = {"STREAMLIT_SERVER_HEADLESS": "true"}
LAPTOP = {"width": 1440, "height": 900}
PATIENCE_MS = 1_000 * int(os.environ.get("BROWSER_PATIENCE_SECONDS", "90"))
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

# Streamlit says that it is idle between two reruns too, so the page must stay idle for a moment.
_SETTLED = """() => {
    const isIdle = document.querySelector('[data-test-script-state="notRunning"] .stMain .vl')
        && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]');
    window.idleSince = isIdle ? window.idleSince ?? performance.now() : null;
    return isIdle && performance.now() - window.idleSince > 350;
}"""


@contextmanager
def serving_lake(path, *arguments, log, port=None, env=None, **options):
    """Run `verdictlake app` until the block ends, and give its address."""
    port = port or free_port()
    command = [sys.executable, "-m", "verdictlake", "app", "--lake", path, "--port", port, *arguments]
    with serving(command, port, log, env=os.environ | HEADLESS | (env or {}), **options):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--no-proxy-server"])


class App:
    """One person's browser tab."""

    def __init__(self, browser, url, **context):
        self.url = url
        self.page = browser.new_context(viewport=LAPTOP, **context).new_page()
        self.page.set_default_timeout(PATIENCE_MS)

    def visit(self, path="", **params):
        self.page.goto(f"{self.url}/{path}?{urlencode(params)}")
        return self.settle()

    def settle(self):
        self.page.evaluate("window.idleSince = null")
        self.page.wait_for_function(_SETTLED)
        return self

    def click(self, name):
        """Click what has exactly this name, or else the first thing whose name holds it."""

        def named(exact):
            link, button, tab = (
                self.page.get_by_role(role, name=name, exact=exact) for role in ("link", "button", "tab")
            )
            return link.or_(button).or_(tab)

        named(exact=named(exact=True).count() > 0).first.click()
        return self.settle()

    def fill(self, label, text):
        field = self.page.get_by_label(label, exact=True).first
        field.fill(text)
        field.blur()
        return self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def give_stars(self, count):
        self.page.get_by_test_id("stFeedback").locator("button").nth(count - 1).click()
        return self.click("Save grade")

    def shows(self, text):
        """Wait until the page holds this text."""
        expect(self.page.locator(".stMain")).to_contain_text(text, timeout=PATIENCE_MS)
        return self.settle()

    def text(self):
        return self.page.locator(".stMain").inner_text()

    def params(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def screenshot(self, path):
        """Save the whole page, which Streamlit scrolls inside the window."""
        height = self.page.evaluate("document.querySelector('.stMain').scrollHeight")
        self.page.set_viewport_size(LAPTOP | {"height": height})
        self.settle().page.screenshot(path=path)
        self.page.set_viewport_size(LAPTOP)


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: Playwright keeps an event loop running in this thread while it is open.
    if CHROMIUM is None:
        pytest.skip("There is no Chromium on PATH to drive the pages with.")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_app(browser, tmp_path):
    """Serve a lake, and open a tab with Playwright's context options, such as `color_scheme`."""
    with ExitStack() as stack:
        urls = {}

        def open_tab(lake, **context):
            if lake.path not in urls:
                urls[lake.path] = stack.enter_context(
                    serving_lake(lake.path, log=tmp_path / "app.log", cwd=tmp_path)
                )
            app = App(browser, urls[lake.path], **context)
            stack.callback(app.page.context.close)
            return app

        yield open_tab
