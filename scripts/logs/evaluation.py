"""An Inspect AI log of ten small bugs, each tried four times. A run fails in one of three ways.

It may never run the tests, or send one edit that does not apply until the limit, or drown in a long log.
"""

import io
import json
import random
import zipfile
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from .writer import Files

Json = dict[str, Any]

_MODEL, _START = "anthropic/claude-sonnet-4-5", datetime(2026, 3, 12, 9, tzinfo=UTC)
_SYSTEM = "You fix bugs in the repository in /repo. Change as little as you can, and then call submit."
_MOST_MESSAGES = 40
_TOOLS = [
    {"name": name, "description": said, "parameters": {"type": "object", "required": [needs]}}
    for name, needs, said in (
        ("bash", "command", "Run a command."),
        ("text_editor", "command", "View or change a file."),
        ("submit", "answer", "Hand in your work."),
    )
]


class _Bug(NamedTuple):
    module: str
    report: str
    # A letter for each epoch: passed, untested, stuck or drowned.
    fates: str
    wrong: str
    # What cures the symptom alone, and what the tests want.
    hasty: str
    right: str


_BUGS = (
    _Bug("cart", "An empty cart raises an error", "pppp",
         "max(prices)", "max(prices or [1])", "max(prices, default=0)"),
    _Bug("tax", "Tax is a cent short on some orders", "upup",
         "int(net * rate)", "int(net * rate) + 1", "round(net * rate)"),
    _Bug("paging", "The last page of results is missing", "pupp",
         "count // size", "count // size + 1", "-(-count // size)"),
    _Bug("coupons", "A coupon fails on its last day", "pppp",
         "today < ends", "today != ends", "today <= ends"),
    _Bug("stock", "Stock can go below zero", "psps",
         "held - sold", "abs(held - sold)", "max(held - sold, 0)"),
    _Bug("search", "Search misses capitalised words", "ppup",
         "word in title", "word in title.lower()", "word.lower() in title.lower()"),
    _Bug("orders", "The nightly import drops orders", "dpdp",
         "rows[1:-1]", "rows[:-1]", "rows[1:]"),
    _Bug("shipping", "Free shipping starts a cent late", "pppp",
         "total > limit", "total > limit - 1", "total >= limit"),
    _Bug("refunds", "A second refund exceeds the price", "sups",
         "min(asked, paid)", "min(asked, paid / 2)", "min(asked, paid - refunded)"),
    _Bug("invoices", "Invoice numbers repeat after a restart", "dusd",
         "len(issued) + 1", "len(issued) + 2", "max(issued) + 1"),
)  # fmt: skip


class _Run:
    def __init__(self, bug: _Bug, epoch: int, start: datetime) -> None:
        self.rng, self.now, self.cached = random.Random(f"{bug.module} {epoch}"), start, 0
        self.events: list[Json] = []
        self.messages: list[Json] = [
            {"role": "system", "content": _SYSTEM},
            {"role": "user", "content": f"{bug.report}. Please fix it.", "source": "input"},
        ]

    def _timed(self, least: float, most: float) -> Json:
        start, self.now = self.now, self.now + timedelta(seconds=round(self.rng.uniform(least, most), 3))
        return {"timestamp": start.isoformat(), "completed": self.now.isoformat()}

    def step(self, said: str, function: str, arguments: Json, result: str, fails: bool = False) -> None:
        call = {"id": f"toolu_{self.rng.getrandbits(96):024x}", "function": function, "arguments": arguments}
        reply = {"role": "assistant", "content": said, "tool_calls": [call]}
        prompt, output = 2400 + len(json.dumps(self.messages)) // 3, len(json.dumps(reply)) // 3
        usage = {
            "input_tokens": 3, "input_tokens_cache_read": self.cached, "output_tokens": output,
            "input_tokens_cache_write": prompt - self.cached, "total_tokens": 3 + prompt + output,
        }  # fmt: skip
        asked = {"model": _MODEL, "input": [], "input_refs": [[0, len(self.messages)]], "tools": _TOOLS}
        made = {"choices": [{"message": reply, "stop_reason": "tool_calls"}], "usage": usage}
        self.events.append({"event": "model", **self._timed(2, 6), **asked, "output": made})
        error = {"error": {"type": "unknown", "message": result}} if fails else {}
        took = self._timed(*((2, 5) if "pytest" in arguments.get("command", "") else (0.05, 0.3)))
        self.events.append({"event": "tool", **took, **call, "result": "" if fails else result, **error})
        self.messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result, **error}]
        self.cached = prompt

    def bash(self, said: str, command: str, result: str) -> None:
        self.step(said, "bash", {"command": command}, result)


def _work(run: _Run, bug: _Bug, fate: str) -> None:
    rng, name, path = run.rng, bug.module, f"shop/{bug.module}.py"

    def edit(said: str, old: str, new: str, fails: bool = False) -> None:
        arguments = {"command": "str_replace", "path": path, "old_str": f"    return {old}"}
        result = f"No match for old_str in {path}." if fails else f"The file {path} has been edited."
        run.step(said, "text_editor", arguments | {"new_str": f"    return {new}"}, result, fails)

    def test(said: str, fails: bool) -> None:
        failed = f"FAILED tests/test_{name}.py::test_edge_case - AssertionError\n1 failed, 11 passed"
        outcome = failed if fails else "12 passed"
        run.bash(said, f"pytest -q tests/test_{name}.py", f"{outcome} in {rng.uniform(1, 2):.2f}s")

    run.bash("I'll find the code for this.", f"grep -rl {name} shop tests", f"{path}\ntests/test_{name}.py")
    if rng.random() < 0.5:
        run.bash("Has it changed lately?", f"git log --oneline -1 {path}", f"4be1c07 Simplify {name}")
    if name in ("orders", "invoices"):
        lines = [
            f"02:{at // 60:02}:{at % 60:02} INFO {name}: batch {at} saved, queue is idle"
            for at in range(2400)
        ]
        warning = f"02:40:00 WARNING {name}: expected 2400 rows, found 2399"
        whole = f"cat logs/{name}.log", "\n".join([*lines, warning])
        run.bash(
            "The log may say more.", *(whole if fate == "d" else (f"grep WARN logs/{name}.log", warning))
        )
    helpers = "".join(
        f"def rule_{at}(order):\n    return order.total * {at}\n\n\n" for at in range(rng.randint(20, 50))
    )
    source = f"{helpers}def compute(order):\n    return {bug.wrong}\n"
    run.step("Let me read it.", "text_editor", {"command": "view", "path": path}, source)
    if fate == "s":
        while len(run.messages) < _MOST_MESSAGES:
            edit("I'll apply the fix.", f"({bug.wrong})", bug.right, fails=True)
        return
    if fate == "p" and rng.random() < 0.7:
        test("First I'll see it fail.", fails=True)
    is_hasty = fate != "p" or rng.random() < 0.4
    edit(f"The fault is in `{bug.wrong}`.", bug.wrong, bug.hasty if is_hasty else bug.right)
    if fate != "u":
        test("Now the tests.", fails=is_hasty)
    if fate == "p" and is_hasty:
        edit("That misses the edge case.", bug.hasty, bug.right)
        test("Once more.", fails=False)
    answer = "Changed the code. The last failure looks unrelated." if fate == "d" else f"Fixed in {path}."
    run.step("That should do it.", "submit", {"answer": answer}, answer)


def _sample(bug: _Bug, epoch: int, start: datetime) -> Json:
    fate = bug.fates[epoch - 1]
    _work(run := _Run(bug, epoch, start), bug, fate)
    score = (
        {"value": "C", "explanation": "12 passed"}
        if fate == "p"
        else {"value": "I", "explanation": "1 failed"}
    )
    return {
        "id": bug.module,
        "epoch": epoch,
        "input": run.messages[1]["content"],
        "scores": {"tests": score},
        "events": run.events,
        "events_data": {"messages": run.messages, "calls": []},
        **({"limit": {"type": "message", "limit": _MOST_MESSAGES}} if fate == "s" else {}),
    }


def evaluation() -> Files:
    about = {"task": "shop_bugs", "model": _MODEL, "created": _START.isoformat(), "config": {"epochs": 4}}
    members: dict[str, Json] = {"header.json": {"version": 2, "status": "success", "eval": about}}
    for at, (epoch, bug) in enumerate((epoch, bug) for epoch in range(1, 5) for bug in _BUGS):
        start = _START + timedelta(seconds=31.007 * at)
        members[f"samples/{bug.module}_epoch_{epoch}.json"] = _sample(bug, epoch, start)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, value in members.items():
            archive.writestr(zipfile.ZipInfo(name), json.dumps(value), zipfile.ZIP_DEFLATED, 9)
    return {"shop_bugs.eval": content.getvalue()}
