"""A folder of sessions for the session browser, and a stand-in for its page."""

import json

from tests.scans import step, transcript

DAY = 86_400


def session(folder, number, *steps, cwd="/work/shop", branch="main"):
    path = transcript(folder, number, *steps)
    rows = [json.loads(line) | {"cwd": cwd, "gitBranch": branch} for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def by_haiku(lines):
    return [
        (time, kind, message | {"model": "claude-haiku-4-5"} if kind == "assistant" else message)
        for time, kind, message in lines
    ]


def failing(second):
    *asked, (time, kind, message) = step(second, prompt=50_000)
    return [*asked, (time, kind, {"content": [message["content"][0] | {"is_error": True}]})]


def week(folder):
    """The first session goes on two days later, with another model. The last is stuck in a loop."""
    later = by_haiku(step(2 * DAY, prompt=2000, ask="Mind the needle"))
    session(folder, 1, step(1, prompt=1000, ask="bake the bread"), later)
    session(folder, 2, step(DAY, prompt=9000, ask="Count the tea"), cwd="/work/till", branch="tea")
    session(folder, 3, step(6 * DAY, ask="Add a Needle"), *(failing(6 * DAY + at) for at in range(1, 6)))
    return folder


class Page:
    """Makes calls as the page does, and keeps every frame."""

    def __init__(self, browser):
        self.browser, self.frames, self._replies = browser, [], []
        browser.send = self._receive
        browser._on_call(None, {"on_show": True, "lacks_frame": True}, [])

    @property
    def frame(self):
        return self.frames[-1]

    def call(self, op, args=None):
        self.browser._on_call(None, {"id": "1", "op": op, "args": args}, [])
        reply = self._replies.pop()
        return json.loads(reply["json"]) if "json" in reply else reply

    def change(self, **change):
        return self.call("update", {"change": change})

    def open(self, *sessions, key=None, searches=False):
        return self.call("open", {"sessions": sessions, "key": key, "searches": searches})

    def lines(self, kind=None):
        return [line for line in self.frame["first"]["lines"] if kind in (None, line["type"])]

    def _receive(self, message):
        if "pushed" in message:
            self.frames.append(json.loads(message["pushed"]["frame"]))
        else:
            self._replies.append(message)
