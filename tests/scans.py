"""Small logs for scans, and what must hold of every scan."""

import json
import uuid
from datetime import UTC, datetime
from functools import cache

import pytest

import trajledger as tl
from tests.support import FIXTURES, T0, assert_same_frames

SCAN_TABLES = ("sessions", "requests", "tools", "problems")
LATER_TABLES, ANALYSES = ("turns", "edits", "interventions"), ("tool_costs", "cache_misses")
TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")


def name_of(number):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))


def step(second, response=None, *, output=10, prompt=100, call=None, stop="tool_use", done=True, ask="Go on"):
    """A prompt, a reply with one call, and its result, as Claude Code writes them."""
    response, call = response or f"msg_{name_of(second)}", call or f"toolu_{name_of(-second)}"
    use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": "ls" if done else "make"}}
    usage = {"input_tokens": prompt, "output_tokens": output}
    reply = {
        "id": response,
        "model": "claude-sonnet-4-5",
        "content": [use],
        "stop_reason": stop,
        "usage": usage,
    }
    result = {"content": [{"type": "tool_result", "tool_use_id": call, "content": "a.py"}]}
    lines = [("user", {"content": ask}), ("assistant", reply), ("user", result)][: 2 + done]
    return [(T0 + 1000 * second + 111 * (at + 1), *line) for at, line in enumerate(lines)]


def transcript(folder, number, *steps, agent=None):
    path, rows, parent = folder / (f"agent-{agent}.jsonl" if agent else f"{name_of(number)}.jsonl"), [], None
    for time, kind, message in (line for each in steps for line in each):
        row = {"type": kind, "uuid": name_of(time), "parentUuid": parent, "sessionId": name_of(number)}
        row |= {"timestamp": datetime.fromtimestamp(time / 1000, UTC).isoformat(), "cwd": "/shop"}
        row |= {"message": {"role": kind, **message}, "isSidechain": bool(agent)}
        rows.append(row | ({"agentId": agent} if agent else {}))
        parent = row["uuid"]
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@cache
def scan_of_fixtures():
    """One scan of all fixtures, for the tests that only read it."""
    return tl.scan(FIXTURES, cache=False)


def checked(scan):
    """Every table adds up to the totals."""
    totals, sessions, requests, tools = scan.totals(), scan.sessions, scan.requests, scan.tools
    calls = tools[tools["kind"] != "subtool"]
    assert sessions["session"].is_unique
    assert {*requests["session"], *tools["session"], *scan.problems["session"].dropna()} <= {
        *sessions["session"]
    }
    assert {name: sessions[name].sum() for name in totals} == {name: n or 0 for name, n in totals.items()}
    # The others have some figures only as sums over the run, or mark only some failures.
    plain = sessions.query("tokens_from == 'requests'")
    own = requests[requests["session"].isin(plain["session"])]
    assert [own[name].sum() for name in TOKENS] == [plain[name].sum() for name in TOKENS]
    marked = calls[calls["session"].isin(sessions.dropna(subset="tool_errors")["session"])]
    assert (len(requests), len(calls)) == (totals["requests"] or 0, totals["tool_calls"] or 0)
    assert (marked["status"] == "error").sum() == (totals["tool_errors"] or 0)
    assert scan.costs()["cost_usd"].sum() == pytest.approx(sessions["cost_usd"].sum())
    assert_same_frames(scan.costs(), scan.costs(prices={}))
    return scan


def assert_same_scans(got, want, tables=SCAN_TABLES):
    for table in tables:
        assert_same_frames(getattr(got, table), getattr(want, table), table)
    assert_same_frames(got.costs(), want.costs())
