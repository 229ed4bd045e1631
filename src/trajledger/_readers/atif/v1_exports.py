"""What our own `to_atif` keeps in `extra`, since v1 has no field for it."""

from typing import cast

from ..._model.entities import BYTES_PER_OUTPUT_TOKEN, Status
from ..._model.payload import Failure
from ..values import exit_code
from .fields import Fields, ignore
from .steps import MOST_ATTEMPTS, Agent, Call, Run, Step, bill, is_spent
from .v1_steps import Dialect, add_result, declared_call

# These are read whoever wrote them.
_OF_ANY_WRITER = frozenset(("stop_reason", "response_id", "provider"))


def is_export(header: Fields) -> bool:
    return (header.lenient.text("notes") or "").startswith("Written by trajledger.")


class Export:
    """One trajectory of an export."""

    def __init__(self, header: Fields, agent: Agent, run: Run, dialect: Dialect) -> None:
        extra, self._agent, self._dialect = header.free("extra"), agent, dialect
        unknown = extra.get("unknown_counts")
        unknown = unknown if isinstance(unknown, list) else []
        agent.builder.unknown = {count for count in ("requests", "tool_calls") if count in unknown}
        run.marks_errors |= "tool_errors" not in unknown
        run.cut_short |= extra.flag("source_cut_short")
        if extra.count("source_problems"):
            header.report("the log that this was exported from has problems, so something may be missing")
        if agent.parent is None:
            agent.builder.title = extra.label("title")
        branches = extra.objects("abandoned_branches")
        self._forks = {each.count("branch"): each.count("after_step_id") for each in branches}
        self._steps: dict[int | None, Step | None] = {0: agent.head}
        self._ends: dict[int, Step] = {}

    def append(self, step: Step, fields: Fields) -> None:
        extra, agent = fields.free("extra"), self._agent
        self._restore(step, extra, fields.free("metrics").free("extra"))
        if "abandoned_branch" not in extra.value or (branch := extra.count("abandoned_branch")) is None:
            agent.append(step)
        else:
            step.after = self._ends.get(branch) or self._steps.get(self._forks.get(branch)) or agent.head
            agent.steps.append(step)
            self._ends[branch] = step
        self._steps[step.number] = step

    def _restore(self, step: Step, extra: Fields, counts: Fields) -> None:
        response, step.name = step.response, None
        if "requests" in self._agent.builder.unknown and not is_spent(response):
            step.is_uncounted, step.requests = step.requests > 0, 0
        step.is_prompt = step.source == "system" and not extra.get("context_management")
        if step.source == "user":
            # Its own reader knew better who spoke.
            step.injected, step.ends_turn = False, None
            step.starts_turn, step.call_id = not extra.flag("joins_turn"), extra.label("about_call_id")
        if not _OF_ANY_WRITER.issuperset(extra.value):
            _restore_step(step, extra)
            step.calls += map(self._sub_call, extra.objects("sub_calls"))
        if "output_is_lower_bound" in counts.value or "output_tokens_estimate" in counts.value:
            response.is_partial = counts.flag("output_is_lower_bound")
            if (estimate := counts.count("output_tokens_estimate")) is not None:
                bill(response, output_bytes=round(estimate * BYTES_PER_OUTPUT_TOKEN))
        if "is_from_result" in counts.value:
            bill(response, is_from_result=counts.flag("is_from_result"))
        for call in step.calls:
            if call.role != "context":
                call.status = "error" if call.status == "error" else "ok"
                if type(known := call.raws[0].get("extra")) is dict:
                    _restore_call(call, Fields(known, ignore))

    def _sub_call(self, fields: Fields) -> Call:
        call = declared_call(Fields(fields.without("result"), fields.report))
        call.role, call.call.kind, call.parent_id = "subtool", "subtool", fields.label("parent_call_id")
        if result := fields.object("result"):
            add_result(call, result, self._dialect)
        return call


def _restore_step(step: Step, extra: Fields) -> None:
    # A sum of several calls may have been listed as fewer requests.
    step.requests = min(step.requests, extra.count("requests") or step.requests)
    step.status, step.name = _status(extra, "ok"), extra.label("producer")
    if error := extra.free("failure").text("message") or extra.free("failure").text("code"):
        step.failure = Failure(message=error)
    step.summarises = extra.get("purpose") == "compaction"
    if extra.free("context_management").get("type") == "pruning":
        step.cut, step.injected = None, step.source != "user"
    if start := extra.time("start"):
        step.start, step.time = start, step.start if step.start and step.start > start else None
    step.set_first_token(extra.number("ttft_ms"))
    attempts = min(extra.count("attempts") or 1, MOST_ATTEMPTS)
    bill(step.response, attempts=attempts, git_branch=extra.label("git_branch"))


def _restore_call(call: Call, known: Fields) -> None:
    call.call.kind = "mcp" if known.get("kind") == "mcp" else call.call.kind
    call.status, call.rejected = _status(known, call.status), known.flag("rejected")
    call.took_ms, call.wait_ms = known.number("took_ms"), known.number("wait_ms")
    call.exit_code = exit_code(known.get("exit_code"))
    if start := known.time("start"):
        end = known.time("end")
        call.start, call.time, call.estimated = start, end if end and end >= start else None, False


def _status(extra: Fields, otherwise: Status) -> Status:
    status = extra.get("status")
    return cast(Status, status) if status in ("error", "cancelled", "unfinished") else otherwise
