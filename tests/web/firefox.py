"""Drives Debian's Firefox over WebDriver BiDi. Playwright needs commands that its extended-support release lacks."""

import json
from contextlib import closing, contextmanager, suppress
from itertools import count

from websockets.sync.client import connect

from tests.support.processes import Running, eventually

# The element that a selector names, or the visible control with that text.
_FIND = """(wanted => {
    const shown = [...document.querySelectorAll("a, button, label, summary")].filter(one => one.checkVisibility());
    const isSelector = /^[#.[]/.test(wanted);
    return isSelector ? document.querySelector(wanted) : shown.findLast(one => one.textContent.trim() === wanted);
})"""


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count()
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.getTree")["contexts"][0]["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": (number := next(self._numbers)), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(90))).get("id") != number:
            pass
        assert message["type"] == "success", message
        return message["result"]

    def _evaluate(self, expression):
        outcome = self._ask(
            "script.evaluate", expression=expression, target={"context": self._context}, awaitPromise=True
        )
        assert outcome["type"] == "success", outcome
        return outcome["result"]

    def _element(self, wanted):
        found = eventually(lambda: self._evaluate(f"{_FIND}({json.dumps(wanted)})").get("sharedId"), 30)
        return {"sharedId": found}

    def _perform(self, kind, *actions):
        self._ask(
            "input.performActions", context=self._context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def open(self, address):
        self._ask("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def wait_for(self, text):
        settled = "document.querySelector('[aria-busy=true]') ? '' : document.body.innerText"
        with suppress(AssertionError):
            eventually(lambda: text in self._evaluate(settled)["value"], 30)
        shown = self._evaluate("document.body.innerText")["value"]
        assert text in shown, shown

    def click(self, wanted):
        origin = {"type": "element", "element": self._element(wanted)}
        self._evaluate(f"{_FIND}({json.dumps(wanted)}).scrollIntoView({{block: 'center'}})")
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *press)

    def type(self, wanted, text):
        """Replaces a field's text, and presses Enter."""
        self.click(wanted)
        self._evaluate("document.activeElement.select()")
        self._perform(
            "key", *({"type": kind, "value": key} for key in f"{text}\ue007" for kind in ("keyDown", "keyUp"))
        )

    def choose_file(self, wanted, path):
        self._ask("input.setFiles", context=self._context, element=self._element(wanted), files=[str(path)])


@contextmanager
def firefox(program, folder):
    (folder / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    command = [program, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
    with closing(Running(command, folder / "log")) as running:
        address = running.wait_for_log(r"WebDriver BiDi listening on (ws://\S+)")[1]
        with connect(f"{address}/session", proxy=None, max_size=None, open_timeout=60) as socket:
            yield Tab(socket)
