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


def program(name):
    """Return a program's path. Without it the test is skipped, except in CI, where it fails."""
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if path is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{name} is not on PATH")
    return path


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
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


def badly_wrapped(page, selector):
    """Return the texts of these elements that are cut off, or broken within a word."""
    return page.locator(selector).evaluate_all(
        """elements => elements.filter(element => {
            const broken = [...element.childNodes].some(node =>
                [...(node.data ?? "").matchAll(/[a-z]+/gi)].some(word => {
                    const range = new Range();
                    range.setStart(node, word.index);
                    range.setEnd(node, word.index + word[0].length);
                    return range.getClientRects().length > 1;
                }));
            return broken || element.scrollWidth > element.clientWidth + 1;
        }).map(element => element.textContent)"""
    )


def drop(page, *paths):
    """Drag real files and folders in, which a script's own event cannot do."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
