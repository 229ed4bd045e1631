"""A call in one line. It cuts what it is given, so give it a payload that is already redacted."""

import re
from collections.abc import Callable
from typing import Any

from ..._model.call_summary import CallSummary, Phrase, Word
from ..._model.entities import Action, Record
from ..._model.payload import Payload
from ..._model.text import PREVIEW_CHARS, preview
from ..core.harnesses import was_called_off
from ..values import at, text
from .actions import PATHS
from .asked import command_in, questions_in, said, steps_in, task_in, written_plan
from .endings import tests_in
from .gists import cause_in, count_in
from .named_values import named_values, value_in
from .outputs import is_only_a_start, lines_read, listing_in, output_in
from .people import RECEIPT, answers_in, feedback_in, is_rejection

_SEEN_CHARS = 4000
_FAR_FOLDER = re.compile(r"^cd (?:/[^\s/]+){3,}(/[^\s/]+)(?=/? &&)")
_SKIPPED = re.compile(r"Sibling tool call errored|Cancelled: parallel tool")
_NOTICE = re.compile(
    r"Output too large [^\n]*\n+Preview [^\n]*\n|\[stderr\]\n|(?:<\w+_content [^<>\n]*>\s*)?#{1,6} (?=\S)"
    r"|(?:Directory listing for [^\n]*|Web search results for [^\n]*|Full Log Output):\n"
)
_CREATED = re.compile(r"Task #(\w+) created successfully: (.+)")
_OF_PROSE = ("agent", "web", "ask", "plan", "finish")
_AROUND = ("-A", "-B", "-C", "context")
_TASK_STATES: tuple[Word, ...] = ("pending", "in_progress", "completed", "deleted")


def summarise(
    call: Record, payload: Payload, cwd: str | None, relative: Callable[[str], str], task: str
) -> CallSummary:
    """`task` is the title of the task that the call names only by its number."""
    return _Summariser(call, payload, cwd, relative, task).summary()


def task_named(payload: Payload) -> str | None:
    """The number of the task that a call reads or updates."""
    number = at(value_in(payload.arguments or ""), "taskId")
    return None if number is None else str(number)


def task_created(call: Record) -> tuple[str, str] | None:
    """Its number and its title."""
    found = call.action == "plan" and _CREATED.match(call.result_preview or "")
    return (found[1], found[2]) if found else None


class _Summariser:
    def __init__(
        self, call: Record, payload: Payload, cwd: str | None, relative: Callable[[str], str], task: str
    ) -> None:
        self._call, self._payload, self._relative, self._task = call, payload, relative, task
        self._cwd = re.escape(cwd.rstrip("/")) if cwd and cwd.strip("/") else None
        self._asked: Any = value_in(payload.arguments or "")
        self._result = payload.result or ""
        self._output = output_in(self._result)
        self._went_well = call.status == "ok"
        self._line = CallSummary("", None, [], [], "", call.wait_ms, call.action in _OF_PROSE)

    def summary(self) -> CallSummary:
        line, status, result = self._line, self._call.status, self._result
        by_action: dict[Action | None, Callable[[], None]] = {
            "shell": self._shell, "read": self._read, "edit": self._edit, "search": self._search,
            "web": self._web, "agent": self._agent, "plan": self._plan, "ask": self._ask,
        }  # fmt: skip
        by_action.get("edit" if self._payload.changes else self._call.action, self._other)()
        if not (line.subject or line.path):
            line.subject = self._gist(self._asked) or self._short(self._call.target or "")
        if status == "cancelled" and is_rejection(result):
            line.outcome, line.result = [Phrase("rejected")], preview(feedback_in(result))
        elif status == "cancelled" and was_called_off(result):
            line.outcome, line.result = [Phrase("skipped" if _SKIPPED.search(result) else "interrupted")], ""
        elif self._went_well and is_only_a_start(result):
            line.outcome, line.result = [Phrase("background")], ""
        elif not self._went_well and (self._call.action != "shell" or not (line.outcome or line.result)):
            cause = self._gist(value_in(self._output)) or self._short(str(self._payload.failure or ""))
            line.outcome, line.result = [], cause
        return line

    def _shell(self) -> None:
        line, code, command = self._line, self._call.exit_code, command_in(self._call.name, self._asked)
        typed = command.text.lstrip() if command else ""
        if self._cwd:
            typed = re.sub(rf"^cd +([\"']?){self._cwd}/?\1 *(?:&&|;|\n)\s*(?=\S)", "", typed)
        line.subject = preview(_FAR_FOLDER.sub(r"cd …\1", self._from_cwd(typed[:_SEEN_CHARS])))
        line.outcome = [Phrase("exit", code)] if code else []
        echo, _, rest = self._output.partition("\n")
        if (
            typed
            and echo.endswith((f"$ {typed.strip()}", f"# {typed.strip()}"))
            and at(self._asked, "keystrokes")
        ):
            self._output = rest
        tests, has_failed = tests_in(self._output), self._call.shown_status == "error"
        if tests and tests.has_failed:
            line.outcome.append(Phrase("failed", tests.failed) if tests.failed else Phrase("tests_failed"))
            line.result = "" if tests.failed else self._gist(value_in(cause_in(self._output)))
        elif has_failed:
            line.result = self._gist(value_in(cause_in(self._output)))
        elif tests:
            line.outcome.append(Phrase("passed", tests.passed) if tests.passed else Phrase("tests_passed"))
        else:
            self._tell_result()

    def _read(self) -> None:
        self._line.path = self._path(self._call.target)
        if listing := listing_in(self._output):
            self._line.extent = [Phrase("lines", listing.first, listing.last)]
        elif self._payload.images:
            return
        elif self._went_well and (lines := lines_read(self._call.name, self._asked, self._result)):
            self._line.extent = [Phrase("lines", lines.first, lines.last)]
        else:
            self._tell_result()

    def _edit(self) -> None:
        line, changes = self._line, self._payload.changes
        line.path = self._path(changes[0].path if changes else self._call.target)
        line.extent = [Phrase("more", len(changes) - 1)] * (len(changes) > 1)
        if not self._went_well:
            return
        if len(changes) == 1 and changes[0].kind in ("create", "delete"):
            line.extent.append(Phrase("created" if changes[0].kind == "create" else "deleted"))
        added, removed = sum(each.added or 0 for each in changes), sum(each.removed or 0 for each in changes)
        line.extent += [Phrase("added", added)] * bool(added) + [Phrase("removed", removed)] * bool(removed)

    def _search(self) -> None:
        line, name = self._line, (self._call.name or "").lower()
        pattern = said(self._asked, "pattern", "glob_pattern", "query", "search_term", "file_name")
        line.subject = f'"{self._short(pattern)}"' if pattern else self._short(said(self._asked, "operation"))
        where = self._path(said(self._asked, *PATHS, "dir_path", "target_directory", "dir", "file"))
        among = preview(said(self._asked, "glob", "include"))
        line.path = "/".join(each for each in (where, among) if each and (each != "." or not pattern)) or None
        unit: Word | None = "matches" if "grep" in name else "files" if name in ("glob", "find") else None
        has_context = any(at(self._asked, each) for each in _AROUND)
        if self._payload.result is not None and (count := count_in(self._output, unit, has_context)):
            line.outcome = [count]
        else:
            self._tell_result()

    def _web(self) -> None:
        target = self._short(self._call.target or said(self._asked, "url"))
        is_url = target.startswith(("http://", "https://"))
        self._line.subject = target.removeprefix("https://") if is_url else target and f'"{target}"'
        if self._output.startswith("Web search results for query"):
            self._line.outcome = [Phrase("results", self._output.count('"url":'))]
        else:
            self._tell_result()

    def _agent(self) -> None:
        kind = said(self._asked, "subagent_type", "agent_type", "agent_name")
        task = said(self._asked, "description") or task_in(self._asked)
        self._line.subject = self._short(f"{kind}: {task}" if kind and task else task)
        self._tell_result()

    def _plan(self) -> None:
        line, steps = self._line, steps_in(self._asked, self._output)
        line.outcome = [Phrase(word) for word in _TASK_STATES if word == text(self._asked, "status")]
        if len(steps) == 1 and said(self._asked, "subject"):
            line.subject = self._short(steps[0].text)
        elif steps:
            ahead = (step for state in ("active", "open") for step in steps if step.state == state)
            line.subject = self._short(next(ahead, steps[-1]).text)
            line.outcome = [Phrase("done", sum(step.state == "done" for step in steps), len(steps))]
        elif (number := at(self._asked, "taskId")) is not None:
            rest = {name: each for name, each in self._asked.items() if name not in ("taskId", "status")}
            line.subject = self._short(f"#{number} {self._task} {named_values(rest)}")
            line.result = "" if len(self._asked) > 1 else self._short(self._output.partition("\n")[0])

    def _ask(self) -> None:
        line = self._line
        if plan := written_plan(self._asked, self._payload):
            line.subject = self._gist(plan.strip().partition("\n")[0])
            line.outcome = [Phrase("approved")] * self._result.startswith("User has approved")
        elif questions := questions_in(self._asked):
            line.subject = self._short(questions[0].text)
            line.result = self._short("; ".join(answers_in(self._payload)))
            line.outcome = [Phrase("background")] * (self._result == RECEIPT and not line.result)
        if not (line.outcome or line.result):
            self._tell_result()

    def _other(self) -> None:
        if self._call.action == "finish":
            self._line.subject = self._gist(
                said(self._asked, "message", "answer", "result", "summary", "command")
            )
        if self._call.action == "wait" and (tests := tests_in(self._output)) and tests.failed:
            self._line.outcome = [Phrase("failed", tests.failed)]
        else:
            self._tell_result()

    def _tell_result(self) -> None:
        line, value = self._line, value_in(self._output)
        line.result = self._gist(value)
        if isinstance(value, list) and (not value or isinstance(value[0], dict)):
            line.outcome.append(Phrase("items", len(value)))
        elif (
            self._went_well and self._payload.result is not None and not (line.result or self._payload.images)
        ):
            line.outcome += [Phrase("empty")] * (not self._payload.other)

    def _gist(self, value: Any) -> str:
        if not isinstance(value, str):
            return self._short(named_values(value, self._from_cwd))
        if (notice := _NOTICE.match(value)) and not isinstance(value := value_in(value[notice.end() :]), str):
            return self._gist(value)
        return self._short(value)

    def _short(self, words: str) -> str:
        return preview(self._from_cwd(words.lstrip()[:_SEEN_CHARS]))

    def _from_cwd(self, words: str) -> str:
        if not self._cwd:
            return words
        inside = rf"(?<![\w./~-]){self._cwd}(?:(/)(?=[\w.*@])|(?![\w./@+-]))"
        return re.sub(inside, lambda found: "" if found[1] else ".", words)

    def _path(self, path: str | None) -> str | None:
        if not path:
            return None
        shown = path if "://" in path else self._relative(path)
        return preview(shown if len(shown) <= PREVIEW_CHARS else f"…{shown[1 - PREVIEW_CHARS :]}")
