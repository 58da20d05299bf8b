"""Drives a headless Chromium through its debugging pipe, with real key and mouse events and no network."""

from __future__ import annotations

import base64
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import support

PROGRAM = os.environ.get("CHROMIUM", "chromium")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--remote-debugging-pipe",
         "--host-resolver-rules=MAP * ~NOTFOUND"]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}
LOAD_SECONDS = 120


class Browser:
    """`problems` collects the page's exceptions and console errors, and `requests` what it asked for."""

    def __init__(self, data_folder: Path) -> None:
        support.need(PROGRAM)
        flags = [*FLAGS, f"--user-data-dir={data_folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", PROGRAM,
                                         *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.received = b""
        self.last_id = 0
        self.session: dict[str, str] = {}
        self.problems: list[Any] = []
        self.requests: list[str] = []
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
                raise AssertionError(f"{PROGRAM} ended with {self.process.wait()}")
            self.received += more
        text, _, self.received = self.received.partition(b"\0")
        message: support.Json = json.loads(text)
        if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.problems.append(message["params"])
        if message.get("method") == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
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

    def wait_for_paint(self) -> None:
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, page: Path, fragment: str = "") -> None:
        for url in ["about:blank", page.as_uri() + fragment]:
            assert "errorText" not in self.call("Page.navigate", url=url), f"{url} cannot be opened"
            deadline = time.monotonic() + LOAD_SECONDS
            while self.evaluate("[location.href, document.readyState]") != [url, "complete"]:
                assert time.monotonic() < deadline, f"{url} did not load"
                time.sleep(0.02)
        self.wait_for_paint()

    def press(self, *keys: str) -> None:
        """Each key is a character or one of KEY_CODES."""
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in ["keyDown", "keyUp"]:
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text if kind == "keyDown" else "",
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.wait_for_paint()

    @staticmethod
    def visible(selector: str) -> str:
        return f"[...document.querySelectorAll({json.dumps(selector)})].filter((node) => node.checkVisibility())"

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(self.visible(selector) + ".map((node) => node.textContent)"))

    def click(self, selector: str, text: str = "", offset: tuple[int, int] = (5, 5)) -> None:
        """Clicks at OFFSET in the first visible match that holds TEXT."""
        x, y = self.evaluate(f"""{{
            const node = {self.visible(selector)}.find((each) => each.textContent.includes({json.dumps(text)}));
            node.scrollIntoView({{ block: "nearest" }});
            [node.getBoundingClientRect().x, node.getBoundingClientRect().y] }}""")
        for kind in ["mouseMoved", "mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=kind, x=x + offset[0], y=y + offset[1], clickCount=1,
                      button="none" if kind == "mouseMoved" else "left")
        self.wait_for_paint()

    def choose(self, selector: str, text: str) -> None:
        """Picks the first option of a list that holds TEXT."""
        self.evaluate(f"""{{
            const list = document.querySelector({json.dumps(selector)});
            [...list.options].find((option) => option.text.includes({json.dumps(text)})).selected = true;
            list.dispatchEvent(new Event("change")) }}""")
        self.wait_for_paint()

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
