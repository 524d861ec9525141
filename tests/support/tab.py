"""A person's eyes and hands on a page, the same in Chromium and in Firefox."""

import json
import re
import time

PATIENCE_S = 60


class ChromiumPage:
    """The three things that `Tab` needs of a page, from Playwright's."""

    def __init__(self, page):
        self.evaluate, self.press, self._mouse = page.evaluate, page.keyboard.press, page.mouse

    def click(self, x, y, count):
        self._mouse.click(x, y, click_count=count)


class Tab:
    """Elements are named by a CSS selector and a text that they hold. Hidden ones do not count."""

    def __init__(self, page):
        self._page = page

    def texts(self, selector, holding=""):
        return self._page.evaluate(f"{_shown(selector, holding)}.map(one => one.innerText)")

    def sees(self, selector, holding=""):
        """Wait for an element, and return its text."""
        return self._until(selector, lambda: self.texts(selector, holding))[0]

    def lacks(self, selector, holding=""):
        self._until(selector, lambda: not self.texts(selector, holding))

    def press(self, *keys):
        for key in keys:
            self._page.press({"\n": "Enter"}.get(key, key))

    def click(self, selector, holding="", count=1):
        script = f"""{_shown(selector, holding)}.slice(0, 1).map(one => {{
            one.scrollIntoView({{ block: "center" }});
            const {{ x, y, width, height }} = one.getBoundingClientRect();
            return [x + width / 2, y + height / 2].map(Math.round);
        }})"""
        self._page.click(*self._until(selector, lambda: self._page.evaluate(script))[0], count)

    def run(self, expression):
        return self._page.evaluate(expression)

    def _until(self, selector, look):
        due = time.monotonic() + PATIENCE_S
        while not (found := look()):
            assert time.monotonic() < due, (selector, self.texts(f"{selector}, #trouble, #said"))
            time.sleep(0.03)
        return found


def _shown(selector, holding):
    # A number counts only whole: "green-10" does not hold "green-1".
    pattern = re.escape(holding) + (r"(?!\d)" if holding[-1:].isdigit() else "")
    return (
        f"[...document.querySelectorAll({json.dumps(selector)})]"
        f".filter(one => one.checkVisibility() && one.innerText.match({json.dumps(pattern)}))"
    )
