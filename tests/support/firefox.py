"""The system's headless Firefox, by WebDriver BiDi. Playwright drives only its own build of it."""

import itertools
import json
import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.browser import LAPTOP, program
from websockets.sync.client import connect

PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.download.folderList": 2,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # The tests call 127.0.0.1 alone.
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
# WebDriver's codes for the keys that type no character, by Playwright's names.
KEYS = {"Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c", "Delete": "\ue017"}


class Firefox:
    """`problems` collects the errors of every page's scripts."""

    def __init__(self, connection):
        self.problems, self._connection, self._numbers = [], connection, itertools.count()
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])

    def send(self, method, **parameters):
        number = next(self._numbers)
        self._connection.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self._connection.recv(180))).get("id") != number:
            if message.get("params", {}).get("level") == "error":
                self.problems.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    @contextmanager
    def visiting(self, url):
        """Yield a page with storage of its own."""
        user = self.send("browser.createUserContext")["userContext"]
        context = self.send("browsingContext.create", type="window", userContext=user)["context"]
        try:
            self.send("browsingContext.setViewport", context=context, viewport=LAPTOP)
            self.send("browsingContext.navigate", context=context, url=url, wait="complete")
            yield FirefoxPage(self, context)
        finally:
            self.send("browser.removeUserContext", userContext=user)


class FirefoxPage:
    """The three things that `support.tab.Tab` needs of a page."""

    def __init__(self, browser, context):
        self._browser, self._context = browser, context

    def evaluate(self, expression):
        done = self._browser.send(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def press(self, key):
        values = [KEYS.get(name, name.removeprefix("Digit")) for name in key.split("+")]
        steps = [("keyDown", one) for one in values] + [("keyUp", one) for one in values[::-1]]
        self._perform("key", [{"type": kind, "value": value} for kind, value in steps])

    def click(self, x, y, count):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses * count])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._browser.send("input.performActions", context=self._context, actions=[source])
        self._browser.send("input.releaseActions", context=self._context)  # Ends a run of clicks.


@contextmanager
def firefox():
    command = [program("firefox-esr"), "--headless", "--no-remote", "--remote-debugging-port", "0"]
    with tempfile.TemporaryDirectory() as profile:
        preferences = PREFERENCES | {"browser.download.dir": profile}
        lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
        Path(profile, "user.js").write_text("".join(lines))
        # Without the second variable, a release ignores the preference for its settings' server.
        environment = os.environ | {"HOME": profile, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
        with subprocess.Popen(
            [*command, "--profile", profile], stderr=subprocess.PIPE, text=True, env=environment
        ) as process:
            try:
                found = (re.search(r"BiDi listening on (\S+)", line) for line in process.stderr)
                with connect(f"{next(filter(None, found))[1]}/session", proxy=None) as connection:
                    yield Firefox(connection)
            finally:
                process.terminate()
                process.communicate()
