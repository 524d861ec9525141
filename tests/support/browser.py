"""A page in the system's headless Chromium, which records what it fetched and what went wrong."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}


@dataclass
class Visit:
    """A Playwright page, every address it asked for, and its errors and dialogs."""

    page: object
    requests: list = field(default_factory=list)
    problems: list = field(default_factory=list)


@contextmanager
def chromium():
    """Yield a browser. Without one the test is skipped, except in CI, where it fails."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    if program is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visiting(browser, url, viewport=LAPTOP, **settings):
    """Yield a `Visit` to an address. `settings` are those of Playwright's `new_context`."""
    context = browser.new_context(viewport=viewport, **settings)
    visit = Visit(context.new_page())

    def on_dialog(dialog):
        visit.problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    def on_console(message):
        if message.type == "error":
            visit.problems.append(message.text)

    visit.page.on("request", lambda request: visit.requests.append(request.url))
    visit.page.on("pageerror", lambda error: visit.problems.append(str(error)))
    visit.page.on("dialog", on_dialog)
    visit.page.on("console", on_console)
    try:
        visit.page.goto(url)
        yield visit
    finally:
        context.close()
