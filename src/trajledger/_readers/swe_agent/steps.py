"""A run of SWE-agent. Its steps give the requests and calls, and its history the prompts."""

import re
from collections import defaultdict, deque
from typing import Any

from msgspec import Raw

from ..._model.entities import NO_USAGE, Metadata, Reported, Usage
from ..._model.json_text import json_text
from ..._model.text import preview
from ..core.messages import Block, Message, Response
from ..raw_values import Document, documents_in, value_of
from ..values import Json, amount, count, fields, items, structured, text
from .commands import Window, call_in, is_refused
from .reader import RunReader
from .runs import Run, ending, is_reply, reply_blocks

_MADE_UP = ("Exit due to", "Exiting due to")
# Each repeats all that came before.
_INPUTS = ("query", "messages")


def _config(root: Document) -> Any:
    """Until an attempt is chosen, only the attempts have one."""
    holder = root if "replay_config" in root else (documents_in(root.get("attempts")) or [root])[0]
    return structured(value_of(holder.get("replay_config")))


class _Attempt:
    def __init__(self, run: Run, document: Document, number: int) -> None:
        self._run, self._document, self._number = run, document, number
        self._model = text(_config(document), "agent", "model", "name")
        self._history, self._window = items(value_of(document.get("history"))), Window()
        # The places of the history's replies by their action, and the first place that no step has reached.
        self._replies, self._reached = defaultdict[str, deque[int]](deque), 0
        self.info = fields(value_of(document.get("info")))
        self.cwd: str | None = None

    def read(self) -> None:
        run, history, requests, why = self._run, self._history, 0, None
        real = [at for at, each in enumerate(history) if is_reply(each) and not each.get("is_demo")]
        for place in real:
            self._replies[(text(history[place], "action") or "").strip()].append(place)
        self._reached = real[0] if real else len(history)
        for place, entry in enumerate(history[: self._reached]):
            run.add_prompt(entry, f"{self._number}.prompt-{place}")
        steps = documents_in(self._document.get("trajectory"))
        for number, lazy in enumerate(steps, 1):
            name = f"{self._number}.{number}"
            step = {field: value_of(raw) for field, raw in lazy.items() if field not in _INPUTS}
            thought, action = text(step, "thought") or "", (text(step, "action") or "").strip()
            if number == len(steps) and thought.startswith(_MADE_UP) and action[:5] in ("", "exit_"):
                run.add(step, Message("event", name, name="exit", preview=(why := thought)))
            elif step:
                requests += 1
                self._step(name, step, action, lazy.get("query"))
            else:
                run.problems.append(f"step {number} is not an object")
        if text(self.info, "exit_status"):
            run.add(self.info, ending(f"{self._number}.exit", self.info, requests, why))

    def _step(self, name: str, step: Json, action: str, query: Raw | None) -> None:
        run, state = self._run, structured(step.get("state"))
        self.cwd = self.cwd or text(state, "working_dir")
        place = self._place_of(action)
        entry = {} if place is None else self._history[place]
        is_recorded = query is not None and b'"' in bytes(memoryview(query)[:200])
        run.inputs[name] = query if query and is_recorded else (self._history, place or self._reached)
        given, said = reply_blocks(entry), text(step, "thought") if action else None
        words = Block("text", (text(step, "response") or "" if said is None else said).strip())
        blocks = [*(each for each in given if each.type == "reasoning"), words]
        reply = Message("assistant", name, blocks=blocks, response=Response(name, None, self._model))
        if not action:
            run.add(step, reply)
            return
        call = next((each for each in given if each.type == "call"), Block("call"))
        tool, asked = (call.name, fields(structured(call.text))) if call.name else call_in(action)
        asked = self._window.completed(tool, asked, text(state, "open_file"))
        blocks.append(Block("call", json_text(asked), tool, call.id, name))
        output = (text(step, "observation") or "").replace("\r\n", "\n")
        result = Message("tool", blocks=[Block("text", output)], call_id=call.id)
        result.duration_ms = (amount(step, "execution_time") or 0) * 1000 or None
        if is_refused(tool, output):
            result.status = "error"
        elif tool != "bash":
            result.meta = self._window.change(tool, asked)
            self._window.see(output)
        run.add(step, reply, result)
        if place is not None:
            run.link(entry, f"reply/{name}")
            for each in self._history[place + 1 : place + 2]:
                run.link(None if is_reply(each) else each, f"call/{name}")
            self._reached = place + 2

    def _place_of(self, action: str) -> int | None:
        """The history lacks replies that were rejected, and may lack the last."""
        places = self._replies[action] if action else None
        while places and places[0] < self._reached - 1:
            places.popleft()
        return places.popleft() if places else None


class SweAgentReader(RunReader):
    format = "swe-agent"
    name = "SWE-agent"
    opening = re.compile(rb'\s*\{\s*"(?:environment|trajectory|attempts|history|info|replay_config)"')
    sign = re.compile(rb'"trajectory":\s*\[\s*\{\s*"action":')

    def is_run(self, root: Document) -> bool:
        first = (documents_in(root.get("attempts")) or [root])[0]
        if found := documents_in(first.get("trajectory")):
            is_agents = "history" in first or "info" in first
            return is_agents and any("action" in step and "observation" in step for step in found)
        return {"trajectory", "history", "info"} <= first.keys()

    def id_of(self, root: Document) -> str | None:
        return text(_config(root), "problem_statement", "id")

    def run_of(self, root: Document) -> Run:
        """Each attempt is a turn. The root only repeats the one that was chosen."""
        documents, config = documents_in(root.get("attempts")) or [root], _config(root)
        run = Run(marks_errors=False, missing=("how old results were shortened", "the tool definitions"))
        run.title = preview((text(config, "problem_statement", "text") or "").strip().partition("\n")[0])
        attempts = [_Attempt(run, each, number) for number, each in enumerate(documents, 1)]
        for attempt in attempts:
            attempt.read()
        info, first, repo = fields(value_of(root.get("info"))), attempts[0], fields(config, "env", "repo")
        run.is_cut_short = not text(info, "exit_status")
        name = text(repo, "github_url") or text(repo, "repo_name")
        run.metadata = Metadata(first.cwd, name, None, "SWE-agent", text(first.info, "swe_agent_version"))
        stats = [fields(it, "model_stats") for it in ([info] if info else [each.info for each in attempts])]
        # Replays and people write 0.
        sent, got = (sum(count(s, f"tokens_{n}") or 0 for s in stats) or None for n in ("sent", "received"))
        usage, cost = Usage(sent, output_tokens=got), sum(amount(s, "instance_cost") or 0 for s in stats)
        if usage != NO_USAGE or cost:
            # Release 1 counts with a tokenizer of its own. Only release 0 has the cost of the whole batch.
            run.reported = Reported(usage, cost or None, "sum" if "total_cost" in stats[0] else "estimate")
        return run
