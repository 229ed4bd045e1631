"""A run of mini-swe-agent: one list of messages, and one tool."""

import os
import re
from pathlib import Path
from typing import Any

import platformdirs

from ..._model.entities import Metadata, Reported, Status
from ..._model.json_text import as_text, json_text
from ..._storage.paths import expanded
from ..core.dialects import usage_of
from ..core.harnesses import INTERRUPTED, was_called_off
from ..core.messages import Block, Message, Response, text_of
from ..raw_values import Document, value_of
from ..values import Json, amount, at, exit_code, fields, items, string, text, word
from .reader import RunReader
from .runs import Run, call_id_of, content_of, ending, is_reply, reply_blocks

_FENCED = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n(.*?)\n```", re.DOTALL)
_SUBMITS = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_RETURN_CODE = re.compile(r'\s*(?:<returncode>|\{\s*"returncode": ?)(-?\d{1,9})')
_TYPED = re.compile(r"(?:(The user added a new task)|Interrupted by user): ")


class _Reading:
    def __init__(self, entries: list[Any], info: Json, model: str | None) -> None:
        self._entries, self._info, self._model = entries, info, model
        self._run = Run(is_cut_short=not text(info, "exit_status"))
        # The calls that have no result yet, and whether they are several of one reply.
        self._open: list[Block] = []
        self._are_several = False
        # Of the message before.
        self._time: float | None = None

    def read(self) -> Run:
        run, entries, why = self._run, self._entries, None
        for place, entry in enumerate(entries):
            name, is_end = str(place), place == len(entries) - 1 and not run.is_cut_short
            if not isinstance(entry, dict):
                run.add(entry, Message("event", name, name="unknown", preview=as_text(entry)))
                run.problems.append(f"entry {place} of the list is not a message")
            elif is_reply(entry):
                run.add(entry, self._reply(place, entry, fields(entry, "extra", "response") or entry))
                run.link(entry, f"reply/{name}")
            elif entry.get("role") == "exit" or (is_end and run.inputs and entry.get("role") == "user"):
                why = None if self._end(name, entry) else text(entry, "content")
            elif run.inputs or at(entry, "extra", "interrupt_type"):
                self._after_reply(place, entry)
            else:
                run.add_prompt(entry, name)
            seconds = amount(entry, "extra", "timestamp") or amount(entry, "timestamp")
            self._time = seconds * 1000 if seconds else None
            for message in run.units[-1][1]:
                # The results of one reply are stamped together, so that none has a duration.
                message.time = None if message.role == "tool" and self._are_several else self._time
        if not run.is_cut_short:
            run.add(self._info, ending("exit", self._info, len(run.inputs), why))
        return run

    def _reply(self, place: int, entry: Json, answer: Json) -> Message:
        name, blocks = str(place), reply_blocks(entry)
        if all(each.type != "call" for each in blocks):
            blocks += [Block("call", json_text({"command": it}), "bash") for it in _commands(entry, blocks)]
        self._open = [each for each in blocks if each.type == "call"]
        for number, call in enumerate(self._open):
            call.key = f"{name}.{number}"
        self._are_several = len(self._open) > 1
        self._run.inputs[name] = self._entries, place
        choice, usage = next(iter(items(answer, "choices")), None), usage_of(answer.get("usage"))
        response = Response(name, word(answer, "id"), text(answer, "model") or self._model, usage)
        response.stop_reason = text(choice, "finish_reason") or text(answer, "incomplete_details", "reason")
        response.start, response.is_estimated = self._time, True
        response.billing = {"recorded_cost_usd": amount(self._entries[place], "extra", "cost") or None}
        return Message("assistant", name, blocks=blocks, response=response)

    def _after_reply(self, place: int, entry: Json) -> None:
        run, name, blocks, extra = self._run, str(place), content_of(entry), fields(entry, "extra")
        words = text_of(blocks)
        if answer := fields(extra, "response"):
            # Only the complaint keeps a reply that was rejected. Its calls never ran.
            said = fields(next(iter(items(answer, "choices")), None), "message") or answer
            reply = self._reply(place, said | {"extra": {"actions": []}}, answer)
            reply.blocks = [
                Block("text", f"{b.name}({b.text})") if b.type == "call" else b for b in reply.blocks
            ]
            self._open, name = [], f"{name}.complaint"
            run.add(entry, reply, Message("context", name, blocks=blocks, name="format error"))
        elif extra.get("exception_info") == "action was not executed":
            # The next message says why.
            run.add(entry, Message("event", name, name="not executed"))
        elif typed := _TYPED.match(words):
            own = Message(
                "user", name, blocks=[Block("text", words[typed.end() :])], starts_turn=bool(typed[1])
            )
            run.add(entry, *self._submitted([]), *self._cancelled("Interrupted by user"), own)
        elif self._open and was_called_off(words):
            name = f"call/{self._open[0].key}"
            run.add(entry, *self._cancelled(words))
        elif self._open and not extra.get("interrupt_type"):
            name = self._result(name, entry, blocks)
        else:
            kind = INTERRUPTED if extra.get("interrupt_type") == "UserInterruption" else "format error"
            run.add(entry, Message("context", name, blocks=blocks, name=kind))
        run.link(entry, name)

    def _result(self, name: str, entry: Json, blocks: list[Block]) -> str:
        """Gives the name of its call."""
        call_id, words = call_id_of(entry), text_of(blocks)
        self._open.remove(call := next((each for each in self._open if each.id == call_id), self._open[0]))
        if (code := exit_code(entry, "extra", "returncode")) is None:
            code = int(found[1]) if (found := _RETURN_CODE.match(words)) else None
        has_failed = code or (code is None and "timed out and has been killed" in words)
        status: Status = "error" if has_failed else "ok"
        self._run.add(
            entry, Message("tool", name, None, blocks, call_id=call.id, status=status, exit_code=code)
        )
        return f"call/{call.key}"

    def _end(self, name: str, entry: Json) -> bool:
        """Whether it is the result of the call that hands in the work."""
        submitted = self._submitted(content_of(entry))
        self._run.add(
            entry, Message("event", name, name="exit"), *submitted, *self._cancelled("Not executed")
        )
        return bool(submitted)

    def _submitted(self, blocks: list[Block]) -> list[Message]:
        calls = [each for each in self._open if _SUBMITS.search(each.text)][:1]
        self._open = [each for each in self._open if each not in calls]
        return [Message("tool", blocks=blocks, call_id=each.id) for each in calls]

    def _cancelled(self, words: str) -> list[Message]:
        calls, self._open, blocks = self._open, [], [Block("text", words)]
        return [Message("tool", blocks=blocks, call_id=each.id, status="cancelled") for each in calls]


def _commands(entry: Json, blocks: list[Block]) -> list[str]:
    """Release 1 runs the one fenced block, and rejects a reply with several."""
    if "actions" in fields(entry, "extra"):
        return [text(each, "command") or "" for each in items(entry, "extra", "actions")]
    found = _FENCED.findall(text_of(blocks))
    return [each.strip() for each in found] if len(found) == 1 else []


class MiniSweAgentReader(RunReader):
    format = name = "mini-swe-agent"
    opening = re.compile(rb'\s*\{\s*"(?:info|messages|trajectory_format|instance_id)"')
    sign = re.compile(rb'"mini_version":|"info":\s*\{\s*"model_stats":')

    def usual_folders(self) -> list[Path]:
        given = os.environ.get("MSWEA_GLOBAL_CONFIG_DIR")
        return [Path(expanded(given)) if given else platformdirs.user_config_path("mini-swe-agent")]

    def log_files(self, folder: Path) -> list[Path] | None:
        """Its keys and its history of prompts lie beside its last run."""
        last = folder / "last_mini_run.traj.json"
        is_home = folder.name == "mini-swe-agent" and last.is_file()
        return [last] if is_home or str(folder) == os.environ.get("MSWEA_GLOBAL_CONFIG_DIR") else None

    def is_run(self, root: Document) -> bool:
        is_named = (string(value_of(root.get("trajectory_format"))) or "").startswith("mini-swe-agent")
        return "messages" in root and (is_named or at(value_of(root.get("info")), "mini_version") is not None)

    def id_of(self, root: Document) -> str | None:
        return word({"id": value_of(root.get("instance_id"))}, "id")

    def run_of(self, root: Document) -> Run:
        info, entries = fields(value_of(root.get("info"))), items(value_of(root.get("messages")))
        # It can hold keys.
        config = info.pop("config", None)
        run = _Reading(entries, info, text(config, "model", "model_name")).read()
        cwd, version = text(config, "environment", "cwd") or None, text(info, "mini_version")
        run.metadata = Metadata(cwd, agent_name="mini-swe-agent", agent_version=version)
        cost = amount(info, "model_stats", "instance_cost")
        run.reported = Reported(cost_usd=cost) if cost else None
        return run
