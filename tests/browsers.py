"""A headless browser that tests click and type in: Chromium, or Firefox with ASCEMU_TEST_BROWSER=firefox.

Each is driven by its own protocol, so nothing but the browser has to be installed. Neither may use the network.
"""

import base64
import fcntl
import json
import os
import select
import shutil
import socket
import subprocess
import time
from pathlib import Path

WIDTH, HEIGHT = 1366, 768
PATIENCE_SECONDS = 300
#: Each key's number in Chromium's protocol, and its character in WebDriver's.
KEYS = {
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue006"),
    "End": (35, "\ue010"),
    "Home": (36, "\ue011"),
    "ArrowLeft": (37, "\ue012"),
    "ArrowUp": (38, "\ue013"),
    "ArrowRight": (39, "\ue014"),
    "ArrowDown": (40, "\ue015"),
}
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Browser:
    def open(self, page):
        self.navigate(Path(page).absolute().as_uri())
        self.run("window.errors = []; window.onerror = (message) => { errors.push(message); }")

    def __call__(self, expression):
        """An expression's value in the page. An error in any of the page's handlers so far fails the test."""
        value, errors = self.run(f"return [{expression}, window.errors]")
        assert not errors
        return value

    def text(self, selector):
        return self(f"document.querySelector({json.dumps(selector)}).innerText")

    def texts(self, selector):
        """The text of each match that is on show."""
        shown = f"[...document.querySelectorAll({json.dumps(selector)})].filter((one) => one.checkVisibility())"
        return self(f"{shown}.map((one) => one.innerText ?? one.textContent)")

    def click(self, selector):
        script = f"""
            const node = document.querySelector({json.dumps(selector)});
            node.scrollIntoView({{block: "center"}});
            const box = node.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        """
        self.click_at(*self.run(script))


class Chromium(Browser):
    NAMES = ("chromium", "chromium-browser", "google-chrome")

    def __init__(self, program, folder):
        (theirs_in, self._out), (self._in, theirs_out) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (theirs_in, theirs_out)]
        options = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
        options += " disable-component-update hide-scrollbars remote-debugging-pipe" + " no-sandbox" * (
            os.geteuid() == 0
        )
        command = [program, *(f"--{option}" for option in options.split()), f"--user-data-dir={folder}"]
        redirect = f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}'  # where it expects the pipes
        command = ["bash", "-c", redirect, "-", *command, "--host-resolver-rules=MAP * ~NOTFOUND", "about:blank"]
        self._process = subprocess.Popen(command, pass_fds=ends, **QUIET)
        for end in (theirs_in, theirs_out, *ends):
            os.close(end)
        self._unread, self._events, self._session = b"", [], {}
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        self._call("Page.enable")
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)
        self._call("Emulation.setDeviceMetricsOverride", width=WIDTH, height=HEIGHT, deviceScaleFactor=1, mobile=False)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._in], [], [], PATIENCE_SECONDS)[0], "the browser does not answer"
            more = os.read(self._in, 1 << 20)
            assert more, "the browser has ended"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(message)
        self._events.append(message.get("method"))
        return message

    def _call(self, method, **parameters):
        os.write(
            self._out, json.dumps({"id": 1, "method": method, "params": parameters} | self._session).encode() + b"\0"
        )
        while "id" not in (message := self._receive()):
            pass
        assert "error" not in message, message
        return message["result"]

    def navigate(self, url):
        self._events.clear()
        self._call("Page.navigate", url=url)
        while "Page.loadEventFired" not in self._events:
            self._receive()

    def run(self, body):
        answer = self._call("Runtime.evaluate", expression=f"(() => {{ {body} }})()", returnByValue=True)
        assert "exceptionDetails" not in answer, answer["result"]
        return answer["result"].get("value")

    def click_at(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self._call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            code, text = KEYS[key][0] if key in KEYS else 0, {"Enter": "\r"}.get(key, key * (len(key) == 1))
            self._call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
            self._call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def set_scheme(self, scheme):
        self._call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self):
        return base64.b64decode(self._call("Page.captureScreenshot")["data"])

    def close(self):
        os.close(self._out)  # which ends it
        self._process.wait(PATIENCE_SECONDS)
        os.close(self._in)


class Firefox(Browser):
    NAMES = ("firefox-esr", "firefox")

    def __init__(self, program, folder):
        preferences = {
            "marionette.port": 0,
            "network.dns.disabled": True,
            "network.captive-portal-service.enabled": False,
            "network.connectivity-service.enabled": False,
            "network.trr.mode": 5,
            "app.normandy.enabled": False,
            "dom.push.connection.enabled": False,
            "datareporting.policy.dataSubmissionEnabled": False,
        }
        (folder / "user.js").write_text(
            "".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items())
        )
        command = [program, "--headless", "--marionette", "--remote-allow-system-access", "--offline", "--no-remote"]
        self._process = subprocess.Popen([*command, "--profile", folder], **QUIET)
        port, deadline = folder / "MarionetteActivePort", time.monotonic() + PATIENCE_SECONDS
        while not (port.exists() and port.read_text()):
            assert self._process.poll() is None and time.monotonic() < deadline, "the browser does not start"
            time.sleep(0.1)
        self._socket = socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE_SECONDS)
        self._file = self._socket.makefile("rb")
        self._receive()
        self._call("WebDriver:NewSession")
        extra = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self._call("WebDriver:SetWindowRect", width=WIDTH + extra[0], height=HEIGHT + extra[1])

    def _receive(self):
        length = b"".join(iter(lambda: self._file.read(1) or b":", b":"))
        return json.loads(self._file.read(int(length)))

    def _call(self, method, **parameters):
        message = json.dumps([0, 1, method, parameters]).encode()
        self._socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self._receive()
        assert error is None, error
        return result and result.get("value")

    def navigate(self, url):
        self._call("WebDriver:Navigate", url=url)

    def run(self, body):
        return self._call("WebDriver:ExecuteScript", script=body, args=[])

    def click_at(self, x, y):
        steps = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._call("WebDriver:PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])
        self._call("WebDriver:ReleaseActions")

    def press(self, *keys):
        values = [KEYS[key][1] if key in KEYS else key for key in keys]
        steps = [{"type": kind, "value": value} for value in values for kind in ("keyDown", "keyUp")]
        self._call("WebDriver:PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def set_scheme(self, scheme):
        self._call("Marionette:SetContext", value="chrome")
        self.run(
            f'Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", {int(scheme == "light")})'
        )
        self._call("Marionette:SetContext", value="content")

    def screenshot(self):
        return base64.b64decode(self._call("WebDriver:TakeScreenshot", full=False))

    def close(self):
        self._call("Marionette:Quit")
        self._file.close()
        self._socket.close()
        self._process.wait(PATIENCE_SECONDS)


def start(folder):
    """The chosen browser, with its profile in an empty folder. None if it is not installed."""
    kind = {"chromium": Chromium, "firefox": Firefox}[os.environ.get("ASCEMU_TEST_BROWSER", "chromium")]
    program = next(filter(None, map(shutil.which, kind.NAMES)), None)
    return program and kind(program, Path(folder))
