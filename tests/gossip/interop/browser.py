"""Drives the headless Chromium that $CHROMIUM names, over its DevTools pipe."""

import json
import os
import signal
import socket
import subprocess
import tempfile

import cluster

# The sandbox does not start as root, or in most containers. No name resolves, and no proxy is used,
# so the browser reaches only 127.0.0.1.
FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--disable-sync", "--no-pings", "--no-proxy-server", "--password-store=basic",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe"]


class Browser:
    def __init__(self, test):
        home = test.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self.log = test.enterContext(tempfile.TemporaryFile())
        self.pipe, theirs = map(test.enterContext, socket.socketpair())
        self.pipe.settimeout(cluster.PATIENCE)

        # It reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh", os.environ["CHROMIUM"], *FLAGS,
             f"--user-data-dir={home}/profile", "about:blank"],
            stdin=theirs, stdout=self.log, stderr=self.log, start_new_session=True,
            env={"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home})
        test.addCleanup(self.kill)
        theirs.close()

        self.unread = b""
        self.calls = 0
        self.events = []
        self.session = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Log", "Runtime", "Network", "Page":
            self.call(f"{domain}.enable")

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            piece = self.pipe.recv(1 << 16)
            if not piece:
                self.log.seek(0)
                raise AssertionError(f"Chromium has ended: {self.log.read()}")
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": params, **self.session}
        self.pipe.sendall(json.dumps(command).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "result" in message, message
        return message["result"]

    def seen(self, method):
        return [each["params"] for each in self.events if each["method"] == method]

    def evaluate(self, script):
        outcome = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def wait_for_load(self, start):
        """`start` makes the tab go to another page."""
        loads = len(self.seen("Page.loadEventFired"))
        start()
        while len(self.seen("Page.loadEventFired")) == loads:
            self.events.append(self.receive())

    def open(self, url):
        self.wait_for_load(lambda: self.call("Page.navigate", url=url))

    def read(self, selector, field="textContent"):
        """That field of each element that fits."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map(each => each.{field})")

    def wait_for_text(self, selector, text):
        cluster.poll(lambda: any(text in each for each in self.read(selector)))

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
