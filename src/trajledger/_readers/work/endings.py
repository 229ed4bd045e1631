"""How a command ended, by the words that a harness or a test runner puts around its output."""

import re
from typing import NamedTuple

from ..._model.entities import Record, Status
from ..._model.text import without_escapes

_CODE = r"(-?\d{1,10})"
# A command may print anything, so only a harness's own first or last words count.
_FIRST = re.compile(
    rf"(?:Chunk ID: \w+\nWall time: [^\n]*\nProcess exited with code {_CODE}\n"
    rf"|Exit code: {_CODE}\nWall time|<returncode>{_CODE}<"
    rf'|\{{"(?:exit_code|exitCode|returncode)": ?{_CODE})'
)
_FIRST_OF_ERROR = re.compile(rf"(?:Error: )?Exit code {_CODE}(?:\n|$)")
_LAST = re.compile(
    rf"(?:^|\n)(?:\[exit code: {_CODE}\]|Command exited with code {_CODE}"
    rf"|<[^<>\n]* with exit code {_CODE}>|\[Command finished with exit code {_CODE}\])\s*$"
)
_LAST_OF_GEMINI = re.compile(
    rf"\nExit Code: {_CODE}(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*"
    r"(?:\n</untrusted_context>)?\s*$"
)
_TAIL_CHARS = 200
# By OpenCode, which does not fail the call.
_STOPPED = "terminated command after exceeding timeout"
# By Claude Code, to a command that reaches its timeout or that a person sends there.
_MOVED = ("Command running in background", "Command did not complete within")

# A line starts with \n here, which is found several times faster than ^.
_SUMMARY = re.compile(
    # pytest, Jest, Vitest, Cargo, Mocha and Playwright count each outcome.
    r"\n(?:=+ | *Tests:? +|test result: \w+\. | +)?((?:\d+ (?:failed|passed|failing|passing|skipped|errors?"
    r"|xfailed|xpassed|warnings?|deselected|ignored|measured|total|todo|flaky)(?:[,;] | \| )?)+)"
    r"(?: in [\d.]+m?s| \(|;|\d+ filtered| *=*$)"
    # unittest, RSpec and Maven count the failures.
    r"|\nFAILED \((\w+=\d+(?:, \w+=\d+)*)\)$|\n\d+ examples?, (\d+ failures?)"
    r"|Tests run: \d+, (Failures: \d+, Errors: \d+)(?:, Skipped: \d+)?$",
    re.MULTILINE,
)
_COUNTED = re.compile(r"(\d+) (fail|error|pass)|(fail|error)\w*[=:] ?(\d+)", re.IGNORECASE)
_GO_TEST = re.compile(r"\n--- (FAIL|PASS): ")
_GO_PACKAGE = re.compile(r"\n(FAIL|ok) *\t\S+[\t ](?:[\d.]+s|\(cached\)|\[\w+ failed\])")
_SEARCHED_CHARS = 50_000


class TestRun(NamedTuple):
    has_failed: bool
    # None where the runner gives no count.
    failed: int | None
    passed: int | None


def exit_code_of(call: Record, result: str, status: Status) -> int | None:
    """Most harnesses name only a code that is not 0."""
    if call.action != "shell":
        return None
    found = _FIRST_OF_ERROR.match(result) if status != "ok" else None
    # Claude Code adds nothing else.
    if not found and call.name != "Bash":
        last = _LAST_OF_GEMINI if call.name == "run_shell_command" else _LAST
        tail = result[-_TAIL_CHARS:]
        found = _FIRST.match(result) or (last.search(tail) if "ode" in tail else None)
    return int(found[found.lastindex or 0]) if found else None


def was_moved(call: Record) -> bool:
    """To the background."""
    return (call.result_preview or "").startswith(_MOVED)


def was_stopped(call: Record, result: str) -> bool:
    """At its timeout."""
    is_said = call.exit_code == 124 or "timed out" in result[:200] + result[-200:]
    return (is_said and call.shown_status != "ok") or _STOPPED in result[-400:]


def edges_of(result: str) -> str:
    """What `exit_code_of` needs of a result, for a reader that learns only later which call it answers."""
    edges = result if len(result) <= 2 * _TAIL_CHARS else f"{result[:_TAIL_CHARS]}…{result[-_TAIL_CHARS:]}"
    return edges if "ode" in edges else ""


def tests_in(result: str) -> TestRun | None:
    """What a test runner reports, whatever the command's exit code. None if none does."""
    tail = f"\n{result[-_SEARCHED_CHARS:]}"
    tail = without_escapes(tail) if "\x1b" in tail else tail
    counts = {"fail": 0, "error": 0, "pass": 0}
    is_summed = False
    for summary in _SUMMARY.finditer(tail):
        said = summary[summary.lastindex or 0]
        # A compiler or a linter counts errors and warnings too.
        if summary.lastindex != 1 or "pass" in said or "fail" in said:
            is_summed = True
            for number, outcome, named, after in _COUNTED.findall(said):
                counts[(outcome or named).lower()] += int((number or after)[:9])
    if is_summed:
        failed = counts["fail"] + counts["error"]
        return TestRun(failed > 0, failed, counts["pass"] or None)
    tests = _GO_TEST.findall(tail) if "--- " in tail else []
    packages = _GO_PACKAGE.findall(tail) if "\t" in tail else []
    if not (tests or packages):
        return None
    # Go gives no total, and the lines of passes that `tail` or `grep` left are not their number.
    return TestRun("FAIL" in tests + packages, tests.count("FAIL") or None, None)
