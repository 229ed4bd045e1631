"""A month of sessions in three projects. On one day, one tool result costs more than a usual week."""

import gzip

from ..writer import Files
from .session import Session
from .transcript import HAIKU, SONNET, START_MS, Call, Transcript

_OPUS = "claude-opus-4-5-20251101"
_DAY_MS = 86_400_000
_BAD_DAY = 19
_TASKS = {
    "teashop": ("Round gift card balances", "Add a filter for caffeine", "Show delivery dates in the cart"),
    "warehouse": ("Reserve stock for open orders", "Print labels in batches", "Warn of expiring lots"),
    "newsletter": ("Skip bounced addresses", "Preview a draft as text", "Count clicks by link"),
}


def month() -> Files:
    sessions = [_usual(day, at) for day in range(30) if day % 7 not in (2, 3) for at in range(1 + day % 2)]
    return {
        f"{each.id}.jsonl.gz": gzip.compress(b"".join(each.lines), mtime=0) for each in [*sessions, _bad()]
    }


def _start(day: int, at: int, project: str, title: str, model: str) -> Session:
    session = Session(f"month {day} {at}")
    log = session.main
    log.now = log.cached_at = START_MS + day * _DAY_MS + at * 3 * 3_600_000
    log.cwd, log.branch, log.model = f"/home/dev/{project}", "-".join(title.lower().split()[:2]), model
    log.prompt(f"{title}.")
    return session


def _usual(day: int, at: int) -> Session:
    project = list(_TASKS)[(day + at) % 3]
    session = _start(day, at, project, _TASKS[project][day // 3 % 3], HAIKU if day % 5 == 4 else SONNET)
    log = session.main
    for number in range(log.rng.randint(2, 7)):
        _change(log, number)
    log.step(say="Done, and the tests pass.")
    log.end_turn()
    return session


def _bad() -> Session:
    session = _start(_BAD_DAY, 2, "warehouse", "Fix the nightly import", _OPUS)
    log = session.main
    lines = (f"import: lot {4000 + n} has no best-before date, skipped" for n in range(7000))
    log.step(
        Call("Bash", {"command": "cat logs/nightly.log", "description": "Read the log"}, "\n".join(lines)),
        say="The log should say what goes wrong.",
    )
    for number in range(16):
        if number % 5 == 4:
            log.prompt("Good. Go on with the next supplier.", 14 * 60_000)
        _change(log, number)
    log.step(say="Every supplier's dates are read now.")
    log.end_turn()
    return session


def _change(log: Transcript, number: int) -> None:
    path, old = f"{log.cwd}/src/step_{number}.py", "    return rows"
    listing = f"     1→def step_{number}(rows):\n     2→{old}"
    edit = {"file_path": path, "old_string": old, "new_string": "    return [row for row in rows if row.ok]"}
    log.step(Call("Read", {"file_path": path}, listing))
    log.step(Call("Edit", edit, f"The file {path} has been updated."))
    log.step(Call("Bash", {"command": f"pytest -q -k step_{number}"}, f"{3 + number} passed in 1.2s", 1500))
