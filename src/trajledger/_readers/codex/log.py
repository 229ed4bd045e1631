"""A thread with its sub-agents."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.entities import MAIN_AGENT, Problem
from ..._model.model_input import InputMessage
from ..._storage.files import open_lines
from ..._storage.lines import Lines
from ..base import Stream
from ..core.pictures import Pictures
from .header import Header
from .inheritance import History
from .joined import joined
from .rollouts import ROLLOUT, Rollout, Surroundings, index_of, thread_name
from .stream import CodexStream, Relatives

_EARLIER_FILE = "the thread was reverted, and the file with its earlier turns is missing"
# Of rollouts that each point at the one before.
_MOST_BASES = 50


class CodexLog:
    def __init__(self, own: Rollout, lines: Lines) -> None:
        self.id, self.name = own.header.id, lines.name
        self.location: tuple[Path, str | None] = own.path, None
        self._around, self._opened = Surroundings(own), {own.path: lines}
        pictures, name_of = Pictures(), partial(thread_name, own.path.absolute())
        self._relatives = Relatives(self._history_of, self._base_of, name_of, pictures)
        self.image = pictures.bytes_of
        self._histories: dict[str, History | None] = {}
        self._bases_open = self._rollouts_seen = 0
        self._files: dict[str, list[Rollout]] = {}
        self._has_moved = False
        self.main: Stream = self._stream(_by_thread(self._around.rollouts())[self.id], MAIN_AGENT, None)
        self._streams: dict[str, Stream] = {self.id: self.main}

    def children(self) -> list[Stream]:
        rollouts = self._around.rollouts()
        if len(rollouts) != self._rollouts_seen:
            self._adopt(_by_thread(rollouts))
            # Only now, so that an interrupt leaves the work to the next call.
            self._rollouts_seen = len(rollouts)
        return list(self._streams.values())[1:]

    def superseded(self) -> bool:
        self.children()
        return self._has_moved

    def problems(self) -> list[Problem]:
        header = self._files[self.id][0].header
        is_reverted = header.base is not None and not (header.forked_from or header.parent)
        return [Problem(self.name, None, _EARLIER_FILE)] if is_reverted else []

    def holds(self, path: Path) -> bool:
        own = filter(None, (*self._opened, index_of(self.location[0])))
        return ROLLOUT.fullmatch(path.name) is not None or path in {each.resolve() for each in own}

    def _adopt(self, threads: dict[str, list[Rollout]]) -> None:
        below: dict[str | None, list[str]] = {}
        for thread, rollouts in threads.items():
            below.setdefault(rollouts[0].header.parent, []).append(thread)
        parents = list(self._streams)
        for parent in parents:
            self._has_moved |= len(self._around.in_order(threads[parent])) != len(self._files[parent])
            for child in below.get(parent, ()):
                if child not in self._streams and child != MAIN_AGENT:
                    with suppress(TrajledgerError):
                        self._streams[child] = self._stream(threads[child], child, self._streams[parent])
                        parents.append(child)

    def _stream(self, rollouts: list[Rollout], agent: str, parent: Stream | None) -> CodexStream:
        files = self._files[rollouts[0].header.id] = self._around.in_order(rollouts)
        opened = [(each.header, self._lines(each)) for each in files]
        return CodexStream(opened, agent, parent.agent if parent else None, self._relatives)

    def _lines(self, rollout: Rollout) -> Lines:
        if rollout.path not in self._opened:
            self._opened[rollout.path] = open_lines(rollout.path)
        return self._opened[rollout.path]

    def _history_of(self, thread: str) -> History | None:
        if thread not in self._histories:
            history, files = None, self._files.get(thread)
            named = [] if files else [each for each in self._around.named(thread) if each.header.id == thread]
            with suppress(TrajledgerError):
                if files := files or self._around.in_order(named):
                    history = History(joined([self._lines(each) for each in files]))
            self._histories[thread] = history
        return self._histories[thread]

    def _base_of(self, header: Header) -> list[InputMessage] | None:
        base = header.base
        named = self._around.named(base.thread_id) if base and base.thread_id else []
        # A thread's id is in the names of its later files too.
        files = self._around.in_order([each for each in named if each.header != header])
        if base is None or not files or self._bases_open >= _MOST_BASES:
            return None
        self._bases_open += 1
        try:
            stream = CodexStream([(files[0].header, self._lines(files[0]))], "", None, self._relatives)
            items = stream.context_before(base.end_ordinal_exclusive)
        except TrajledgerError:
            return None
        finally:
            self._bases_open -= 1
        return items and [replace(item, key=None) for item in items]


def _by_thread(rollouts: list[Rollout]) -> dict[str, list[Rollout]]:
    threads: dict[str, list[Rollout]] = {}
    for rollout in rollouts:
        threads.setdefault(rollout.header.id, []).append(rollout)
    return threads
