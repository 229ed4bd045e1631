"""Ctrl-C at any step of a read leaves a session that gives the right answer when it is asked again."""

import gc
import shutil
import sys
from contextlib import suppress
from functools import partial
from inspect import CO_GENERATOR
from pathlib import Path

import pytest

import trajledger as tl
from tests.every_format import ALL_CASES, ONE_OF_EACH, plain
from tests.support import FIXTURES, store_of

PACKAGE = str(Path(tl.__file__).parent)
# The quickest first. The last have sub-agents in files of their own.
LOGS = (*ONE_OF_EACH[3:], "dsh/subagents-forked", "claude-code/nested-agents", "codex/story")


def traced(work, on_step):
    """Python looks for a signal as a function starts. A step is a line that calls one."""

    def trace(frame, event, arg):
        code, caller = frame.f_code, frame.f_back
        # A generator is also entered to be closed, where an error is only printed.
        if code.co_filename.startswith(PACKAGE) and not code.co_flags & CO_GENERATOR:
            on_step((caller.f_code, caller.f_lineno))

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)


def steps_of(work):
    """The last time that each is taken, which leaves the most half done."""
    counts = {}
    traced(work, lambda step: counts.__setitem__(step, counts.get(step, 0) + 1))
    return counts


def interrupt(work, step, count):
    def on_step(taken):
        nonlocal count
        if taken == step and (count := count - 1) == 0:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        traced(work, on_step)
    return count == 0


def contents(session):
    snapshot = store_of(session).whole()
    rows = [(each.key, each.status, each.preview) for agent in snapshot.agents for each in agent.records()]
    return rows, [agent.id for agent in snapshot.agents], [each.cause for each in snapshot.problems]


def check_steps(prepared, steps):
    session, work = prepared()
    work()
    wanted, stopped = contents(session), 0
    for step, count in steps.items():
        session, work = prepared()
        stopped += interrupt(work, step, count)
        session.refresh()
        assert contents(session) == wanted, step
    assert stopped > 0.9 * len(steps) > 20


def first_read(name):
    session = tl.open(FIXTURES / name, session=ALL_CASES.get(name, {}).get("session"))
    return session, store_of(session).whole


def warm_steps(prepared):
    prepared()[1]()
    return steps_of(prepared()[1])


@pytest.fixture(scope="module")
def steps_by_log():
    """A step that several formats take is tried with the first, and in turns with the others."""
    chosen, seen = {}, set()
    for at, name in enumerate(LOGS):
        steps = warm_steps(partial(first_read, name))
        chosen[name] = {
            step: count
            for number, (step, count) in enumerate(steps.items())
            if step not in seen or number % 10 == at % 10
        }
        seen |= steps.keys()
    return chosen


@pytest.mark.parametrize("name", LOGS)
def test_an_interrupted_first_read(name, steps_by_log):
    check_steps(partial(first_read, name), steps_by_log[name])


@pytest.mark.parametrize("name", [ONE_OF_EACH[0], "atif/v1.0.json"])
def test_an_interrupted_refresh(tmp_path, name):
    content, path = plain(FIXTURES / name), tmp_path / "log"
    start = content if name.endswith(".json") else content[: content.rindex(b"\n", 0, -2000)]

    def prepared():
        path.write_bytes(start)
        session = tl.open(path)
        store_of(session).whole()
        with path.open("ab") as file:
            file.write(content[len(start) :] + b"\n")
        return session, session.refresh

    check_steps(prepared, warm_steps(prepared))


def test_an_unpacked_archive_outlasts_an_interrupt(tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(FIXTURES / ONE_OF_EACH[1], tmp_path / "run")
    session = tl.open(shutil.make_archive(tmp_path / "run", "gztar", tmp_path / "run"))

    def stop(share):
        raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            store_of(session).whole(stop)
        gc.collect()
    assert session.totals() == tl.open(tmp_path / "run").totals()
