"""The kernel and a report give the same answers to the same calls.

fixtures/view-cases.json lists logs, and scripts that run on each. A step is one of:

    ["update", change]   ["step", by]   ["lift", null]   ["back", null]
    ["fold", n]          toggle the nth fold that the rows offer
    ["cross", n]         follow the nth mark where branches part
    ["branch", share]    pick the branch at that share of those listed
    ["link", share]      reveal the record at that share of the session, as a link does
    ["bar", share]       the same, as a click in the Overview does
    ["request", share]   reveal a request
    ["finding", share]   click the finding at that share of those listed
    ["anchor", share]    ask for rows around a record that was taken for the first row
"""

import json
import subprocess
from pathlib import Path

import pytest

import trajledger as tl
from tests.edited import Reviewer, kept_touches, shop
from tests.handmade import Agent, session_of
from tests.support import CASES, FIXTURES, T0, Browser, fixture
from tests.trees import Grown

JS = Path(__file__).parent.parent / "js"
VIEW_CASES = json.loads((FIXTURES / "view-cases.json").read_text(encoding="utf-8"))
ALL_ROWS = {"start": 0, "count": 600, "anchor": None, "anchor_index": 0}
FRAME_FIELDS = (
    "controls",
    "totals",
    "selected_hit",
    "hidden_hits",
    "can_go_back",
    "kinds",
    "actions",
    "has_inherited",
    "has_times",
    "agents",
    "branches",
    "elsewhere",
)
MADE = {
    "demo": tl.demo,
    "rewinds": lambda: session_of(Grown(1, 90), Grown(2, 40, agent="child", parent="main")),
}


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    """Makes lists of calls on a report, each from a fresh start."""
    program = tmp_path_factory.mktemp("replay") / "replay.mjs"
    subprocess.run(["node", "tests/build-replay.mjs", program], cwd=JS, check=True)

    def run(path, call_lists):
        jobs = [{"path": str(path), "calls": calls} for calls in call_lists]
        node.stdin.write(json.dumps(jobs).encode() + b"\n")
        node.stdin.flush()
        answer = json.loads(node.stdout.readline())
        assert isinstance(answer, list), answer
        return answer

    with subprocess.Popen(["node", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        yield run


@pytest.fixture(scope="module", params=VIEW_CASES["logs"])
def log(request, tmp_path_factory):
    """A session and its whole report."""
    name = request.param
    session = MADE[name]() if name in MADE else fixture(name) if name in CASES else tl.open(FIXTURES / name)
    path = tmp_path_factory.mktemp("report") / "report.html"
    session.to_html(path, include_inputs=True, include_raw=True, redact=False)
    return session, path


class Recording:
    """Makes calls on the kernel, and notes what a report must answer to them."""

    def __init__(self, session):
        self.session, self.kernel = session, Browser(session.view())
        self.calls, self.expected = [], []
        self.kernel.load("all")
        self.kernel.update(follow=False)
        self.kernel.appraise()
        records = session.records[session.records.kind != "event"]
        self.marks = [(agent, list(own.key)) for agent, own in _by_agent(session, records)]
        self.records = [key for _, keys in self.marks for key in keys]

    def call(self, op, args, in_report=None):
        answer = self._whole(args and args.get("key"), self.kernel.call(op, args))
        self.calls.append((op, in_report or args))
        self.expected.append({"answer": answer, "frame": self.kernel.frame})
        return answer

    def step(self, name, value):
        made = len(self.calls)
        if name == "update":
            self.call("update", {"change": value, "viewport": None})
        elif name == "step":
            self.call("step", {"by": value})
        elif name in ("lift", "back"):
            self.call(name, None)
        elif name == "fold":
            rows = self.kernel.rows()
            folds = [f for row in rows for f in ([row["folded"]["fold"]] if row["folded"] else row["folds"])]
            for fold in folds[value : value + 1]:
                self.call("fold", {"fold": fold | {"folded": not fold["folded"]}, "viewport": None})
        elif name == "cross":
            for fork in [row["fork"] for row in self.kernel.rows() if row["fork"]][value : value + 1]:
                self.call("cross", fork["next"])
        elif name == "branch":
            if branches := self.kernel.frame["branches"]:
                self.step("update", {"branch": branches[int(value * len(branches))]["id"]})
        elif name == "finding":
            if listed := self.call("findings", None):
                chosen = listed[int(value * len(listed))]
                self.call("focus", {"key": chosen["key"], "range": chosen["range"]})
        elif name == "bar":
            self._click_bar(int(value * len(self.records)))
        else:
            keys = list(self.session.requests.key) if name == "request" else self.records
            key = keys[int(value * len(keys))]
            if name == "anchor":
                self.call("window", {"start": 0, "count": 3, "anchor": key, "anchor_index": 0})
            else:
                self.call("reveal", {"target": key})
        # The log may have nothing for this step to act on.
        if len(self.calls) == made > 0:
            return
        self.call("window", ALL_ROWS)
        selected = self.kernel.frame["controls"]["selected"]
        self.call("passages", {"anchor": selected, "index": -1, "count": 12, "lines": []})

    def assert_matched_by(self, results):
        for call, got, want in zip(self.calls, results, self.expected, strict=True):
            if got["answer"] != want["answer"]:
                assert _rounded(got["answer"]) == _rounded(want["answer"]), call
            assert _comparable(got["frame"]) == _comparable(want["frame"]), call

    def _click_bar(self, position):
        kernel = _mark([(each["id"], each["count"]) for each in self.kernel.frame["strips"]], position)
        report = _mark([(number, len(keys)) for number, (_, keys) in enumerate(self.marks)], position)
        self.call("reveal", {"target": kernel}, {"target": report})

    def _whole(self, key, value):
        """Puts the texts that paths lead to in their place, as js/tests/replay.mjs does."""
        if isinstance(value, list):
            return [self._whole(key, each) for each in value]
        if not isinstance(value, dict):
            return value
        key = value["row"]["key"] if "voice" in value else key
        return {
            name: self.kernel.call("text", {"key": key, "path": part})
            if name == ("path" if "clipped" in value else "raw_path")
            else self._whole(key, part)
            for name, part in value.items()
        }


def _rounded(answer):
    """Costs are summed in different orders."""
    return json.loads(json.dumps(answer), parse_float=lambda text: round(float(text), 9))


def _by_agent(session, records):
    return [(agent, records[records.agent == agent]) for agent in session.agents.iloc[:, 0]]


def _mark(strips, position):
    for strip, count in strips:
        if position < count:
            return {"strip": strip, "index": position}
        position -= count
    raise IndexError(position)


def _comparable(frame):
    """Each source cuts its marks into strips in its own way, so a mark is compared by its position."""
    position, mark = None, frame["selected_mark"]
    if mark:
        ids = [strip["id"] for strip in frame["strips"]]
        position = mark["index"] + sum(each["count"] for each in frame["strips"][: ids.index(mark["strip"])])
    return {name: frame[name] for name in FRAME_FIELDS} | {
        "selected_mark": position,
        # The sums are made in different orders.
        "cost": frame["cost"]
        | {n: frame["cost"][n] and round(frame["cost"][n], 9) for n in ("usd", "usd_estimate")},
        "has_selected_prompt": frame["selected_prompt"] is not None,
    }


def test_the_same_calls_give_the_same_rows_and_totals(log, replay):
    session, path = log
    recordings = []
    for script in VIEW_CASES["scripts"].values():
        recordings.append(Recording(session))
        for name, value in script:
            recordings[-1].step(name, value)
    for recording, results in zip(recordings, replay(path, [r.calls for r in recordings]), strict=True):
        recording.assert_matched_by(results)


def test_tool_time_leaves_out_sub_agents_and_questions(replay, tmp_path):
    agent, path = Agent(), tmp_path / "report.html"
    request, _ = agent.reply("On it.")
    for action, start, end in (("shell", 0, 2000), ("ask", 2000, 62_000), ("agent", 62_000, 3_662_000)):
        agent.call(request, action, action=action, status="ok", start=T0 + start, end=T0 + end)
    session = session_of(agent)
    session.to_html(path, redact=False)
    for frame in (Browser(session.view()).frame, replay(path, [[("window", ALL_ROWS)]])[0][0]["frame"]):
        assert (frame["totals"]["tool_ms"], frame["totals"]["delegated_ms"]) == (2000, 3_600_000)


def test_a_report_of_one_branch_shows_what_its_view_did(replay, tmp_path):
    session, path = MADE["rewinds"](), tmp_path / "report.html"
    for branch in session.records.query("agent == 'main'").branch.dropna().unique()[::2]:
        view = session.view(branch=branch, kinds=["user"])
        view.to_html(path, redact=False)
        held = branch if branch in set(view.records.key) else "all"
        calls = [("update", {"change": {"branch": held}, "viewport": None}), ("window", ALL_ROWS)]
        last = replay(path, [calls])[0][-1]
        assert [row["key"] for row in last["answer"]["rows"]] == list(view.records.key)
        assert not any(row["fork"] and not row["fork"]["ends"] for row in last["answer"]["rows"])
        assert last["frame"]["report"]["elsewhere"] == Browser(view).frame["elsewhere"]


def test_details_inputs_and_images_are_the_same(log, replay):
    session, path = log
    recording = Recording(session)
    requests = list(session.requests.key)
    # Evenly through a long session.
    for key in recording.records[:: 1 + len(recording.records) // 60] + requests[:: 1 + len(requests) // 6]:
        detail = recording.call("detail", {"key": key})
        for image in detail["images"]:
            recording.call("image", {"key": key, "id": image["id"]})
        if detail["kind"] in ("request", "input"):
            attempts = len(detail["request"]["attempts"]) if detail["request"] else 0
            for attempt in (None, *range(1, attempts)):
                given = recording.call("input", {"key": key, "attempt": attempt})
                bodies = {"key": key, "attempt": given["attempt"], "start": 1, "count": 20}
                recording.call("input_bodies", bodies)
                for query, regex in (("Test", False), (r"\d{3}$", True)):
                    hits = {"key": key, "attempt": given["attempt"], "query": query, "regex": regex}
                    recording.call("input_hits", hits)
    recording.assert_matched_by(replay(path, [recording.calls])[0])


@pytest.mark.parametrize("name", ["demo", "shop"])
def test_the_same_filters_leave_the_same_reads_and_edits(name, replay, tmp_path):
    session, path = tl.demo() if name == "demo" else tl.open(shop(tmp_path)), tmp_path / "report.html"
    session.to_html(path, redact=False)
    reviewer, calls, expected = Reviewer(session.view()), [], []
    for _, change in [*VIEW_CASES["scripts"]["filters"], (None, {"position_range": None, "query": "total"})]:
        reviewer.update(**change)
        expected.append((reviewer.touches(), reviewer.answers[-1]["hidden_edits"]))
        calls += [("update", {"change": change, "viewport": None}), ("touches", {"held": []})]
    answers = [each["answer"] for each in replay(path, [calls])[0][1::2]]
    held = {group["id"]: group["touches"] for group in answers[0]["groups"]}
    assert [(kept_touches(held, each["kept"]), each["hidden_edits"]) for each in answers] == expected
