"""Drives a headless Chromium or Firefox, with real key and mouse events and no network."""

from __future__ import annotations

import abc
import base64
import json
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Any, Callable

import support

LOAD_SECONDS = 120
# Keeps the browsers away from the desktop's services.
ENVIRONMENT = {**os.environ, "DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"}
Point = tuple[float, float]


def wait_until(condition: Callable[[], Any], failure: str) -> None:
    deadline = time.monotonic() + LOAD_SECONDS
    while not condition():
        assert time.monotonic() < deadline, failure
        time.sleep(0.02)


class Browser(abc.ABC):
    """What a user can do, on top of what each browser's protocol offers."""

    PROGRAM: str

    @abc.abstractmethod
    def close(self) -> None: ...

    @abc.abstractmethod
    def evaluate(self, expression: str) -> Any:
        """Returns the value of a JavaScript expression, having waited for it if it is a promise."""

    @abc.abstractmethod
    def take_problems(self) -> list[Any]:
        """The pages' uncaught exceptions and refused requests since the last call."""

    @abc.abstractmethod
    def resize(self, width: int, height: int) -> None: ...

    @abc.abstractmethod
    def navigate(self, url: str) -> None: ...

    @abc.abstractmethod
    def send_keys(self, keys: tuple[str, ...], shift: bool) -> None: ...

    @abc.abstractmethod
    def send_drag(self, start: Point, end: Point) -> None: ...

    @abc.abstractmethod
    def capture(self) -> str:
        """A PNG of the window, in base64."""

    def evaluate_in_page(self, expression: str) -> Any:
        """The same, for an EXPRESSION that uses the page's classes, which Firefox hides from its remote control."""
        return json.loads(self.evaluate(f"""(() => {{
            const script = document.createElement("script");
            script.text = {json.dumps(f"document.currentScript.title = JSON.stringify({expression})")};
            return document.head.appendChild(script).title }})()"""))

    def wait_for_paint(self) -> None:
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())))")

    def open(self, page: Path, fragment: str = "") -> None:
        """Loads PAGE anew, as in another tab."""
        self.navigate("about:blank")
        self.navigate(page.as_uri() + fragment)
        self.wait_for_paint()

    def go_back(self, steps: int = 1) -> None:
        self.evaluate(f"new Promise((done) => {{ window.onpopstate = () => done(); history.go({-steps}); }})")
        self.wait_for_paint()

    def press(self, *keys: str, shift: bool = False) -> None:
        """Each key is a character, or a name such as "Enter"."""
        self.send_keys(keys, shift)
        self.wait_for_paint()

    @staticmethod
    def visible(selector: str) -> str:
        return f"[...document.querySelectorAll({json.dumps(selector)})].filter((node) => node.checkVisibility())"

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(self.visible(selector) + ".map((node) => node.textContent)"))

    def boxes(self, selector: str) -> list[support.Json]:
        return list(self.evaluate(self.visible(selector) + ".map((node) => node.getBoundingClientRect().toJSON())"))

    def click(self, selector: str, text: str = "", offset: Point = (5, 5)) -> None:
        """Clicks at OFFSET in the first visible match that holds TEXT."""
        x, y = self.evaluate(f"""(() => {{
            const node = {self.visible(selector)}.find((each) => each.textContent.includes({json.dumps(text)}));
            node.scrollIntoView({{ block: "nearest", inline: "nearest" }});
            return [node.getBoundingClientRect().x, node.getBoundingClientRect().y] }})()""")
        point = x + offset[0], y + offset[1]
        self.send_drag(point, point)
        self.wait_for_paint()

    def drag(self, selector: str, start: float, end: float) -> None:
        """Drags across the first visible match, between two fractions of its width."""
        box = self.boxes(selector)[0]
        y = box["y"] + box["height"] / 2
        self.send_drag((box["x"] + start * box["width"], y), (box["x"] + end * box["width"], y))
        self.wait_for_paint()

    def choose(self, selector: str, text: str) -> None:
        """Picks the first option of a list that holds TEXT."""
        self.evaluate(f"""(() => {{
            const list = document.querySelector({json.dumps(selector)});
            [...list.options].find((option) => option.text.includes({json.dumps(text)})).selected = true;
            list.dispatchEvent(new Event("change")) }})()""")
        self.wait_for_paint()

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.capture()))


class Chromium(Browser):
    """Through its debugging pipe."""

    PROGRAM = os.environ.get("CHROMIUM", "chromium")
    FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--remote-debugging-pipe",
             "--host-resolver-rules=MAP * ~NOTFOUND"]
    KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37,
                 "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
    SHIFT = 8

    def __init__(self, data_folder: Path) -> None:
        flags = [*self.FLAGS, f"--user-data-dir={data_folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
                                         self.PROGRAM, *flags], env=ENVIRONMENT,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.received = b""
        self.last_id = 0
        self.session: dict[str, str] = {}
        self.problems: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ["Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def close(self) -> None:
        # It ends when its pipe does.
        self.process.communicate(timeout=LOAD_SECONDS)

    def receive(self) -> support.Json:
        assert self.process.stdout
        while b"\0" not in self.received:
            more = self.process.stdout.read(1 << 20)
            if not more:
                raise AssertionError(f"{self.PROGRAM} ended with {self.process.wait()}")
            self.received += more
        text, _, self.received = self.received.partition(b"\0")
        message: support.Json = json.loads(text)
        method = message.get("method")
        if method in ("Runtime.exceptionThrown", "Log.entryAdded") or (
                method == "Network.requestWillBeSent" and not message["params"]["request"]["url"].startswith("file:")):
            self.problems.append(message["params"])
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        if "error" in answer:
            raise AssertionError(f"{method}: {answer['error']}")
        return answer["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def take_problems(self) -> list[Any]:
        problems, self.problems = self.problems, []
        return problems

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def navigate(self, url: str) -> None:
        assert "errorText" not in self.call("Page.navigate", url=url), f"{url} cannot be opened"
        wait_until(lambda: self.evaluate("[location.href, document.readyState]") == [url, "complete"],
                   f"{url} did not load")

    def send_keys(self, keys: tuple[str, ...], shift: bool) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in self.KEY_CODES else key
            for kind in ["keyDown", "keyUp"]:
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text if kind == "keyDown" else "",
                          windowsVirtualKeyCode=self.KEY_CODES.get(key, 0), modifiers=self.SHIFT * shift)

    def send_drag(self, start: Point, end: Point) -> None:
        for kind, (x, y), button in [("mouseMoved", start, "none"), ("mousePressed", start, "left"),
                                     ("mouseMoved", end, "left"), ("mouseReleased", end, "left")]:
            self.call("Input.dispatchMouseEvent", type=kind, x=round(x), y=round(y), clickCount=1, button=button)

    def capture(self) -> str:
        return str(self.call("Page.captureScreenshot")["data"])


class Firefox(Browser):
    """Through Marionette, its own protocol, on a loopback port that it chooses."""

    PROGRAM = os.environ.get("FIREFOX", "firefox-esr")
    PREFERENCES = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "datareporting.policy.dataSubmissionEnabled": False,
        "browser.newtabpage.enabled": False,
        "browser.startup.page": 0,
        "dom.ipc.processPrelaunch.enabled": False,
        "general.smoothScroll": False,
    }
    KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c", "End": "\ue010",
            "Home": "\ue011", "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015",
            "PageDown": "\ue00f"}

    def __init__(self, data_folder: Path) -> None:
        data_folder.mkdir(exist_ok=True)
        (data_folder / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                                     for name, value in self.PREFERENCES.items()))
        self.process = subprocess.Popen(
            [self.PROGRAM, "--headless", "--marionette", "--no-remote", "--profile", data_folder],
            env={**ENVIRONMENT, "HOME": str(data_folder), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port = data_folder / "MarionetteActivePort"
        wait_until(lambda: self.process.poll() is not None or port.exists() and port.read_text(),
                   f"{self.PROGRAM} did not start")
        self.connection = socket.create_connection(("127.0.0.1", int(port.read_text())), LOAD_SECONDS)
        self.stream = self.connection.makefile("rb")
        self.last_id = 0
        self.problems: list[Any] = []
        self.receive()
        self.call("WebDriver:NewSession", timeouts={"script": 1000 * LOAD_SECONDS})
        self.resize(1280, 800)

    def close(self) -> None:
        self.call("Marionette:Quit")
        self.stream.close()
        self.connection.close()
        self.process.wait(LOAD_SECONDS)

    def receive(self) -> Any:
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, f"{self.PROGRAM} ended with {self.process.wait()}"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **params: Any) -> Any:
        self.last_id += 1
        message = json.dumps([0, self.last_id, command, params]).encode()
        self.connection.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self.receive()
        if error:
            raise AssertionError(f"{command} {params}: {error['message']}")
        return result

    def evaluate(self, expression: str) -> Any:
        return self.call("WebDriver:ExecuteScript", script=f"return ({expression});", args=[])["value"]

    def take_problems(self) -> list[Any]:
        problems, self.problems = [*self.problems, *self.evaluate("window.testProblems?.splice(0) ?? []")], []
        return problems

    def resize(self, width: int, height: int) -> None:
        border_x, border_y = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.call("WebDriver:SetWindowRect", width=width + border_x, height=height + border_y)

    def navigate(self, url: str) -> None:
        self.problems = self.take_problems()
        self.call("WebDriver:Navigate", url=url)
        # Marionette reports no errors. One during the load leaves an empty page, which no test accepts.
        self.evaluate("""window.testProblems = [],
            addEventListener("error", (event) => window.testProblems.push(event.message))""")

    def send_keys(self, keys: tuple[str, ...], shift: bool) -> None:
        actions = [{"type": kind, "value": self.KEYS.get(key, key)} for key in keys for kind in ["keyDown", "keyUp"]]
        if shift:
            down, up = ({"type": kind, "value": self.KEYS["Shift"]} for kind in ["keyDown", "keyUp"])
            actions = [down, *actions, up]
        self.call("WebDriver:PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def send_drag(self, start: Point, end: Point) -> None:
        to_start, to_end = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in [start, end])
        actions = [to_start, {"type": "pointerDown", "button": 0}, to_end, {"type": "pointerUp", "button": 0}]
        self.call("WebDriver:PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])
        # Otherwise the next click could be the second of a double one.
        self.call("WebDriver:ReleaseActions")

    def capture(self) -> str:
        return str(self.call("WebDriver:TakeScreenshot", full=False)["value"])
