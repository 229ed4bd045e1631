"""The loaded pages of one stream.

Pages read tail first are parsed apart, each without the history before it. Once the start is wanted, one
pass from the top replaces them all, so that a finished table never depends on how the file was paged.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .._errors import TrajledgerError
from .._model.builder import Builder
from .._model.collector import collector_paused
from .._readers.base import Stream
from .segment import Segment
from .snapshot import AgentLog, agent_log

OnShare = Callable[[float], None]


def no_progress(share: float) -> None:
    pass


class Track:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._segments: list[Segment] = []
        self.stamp = stream.lines.stamp()
        self._log: AgentLog | None = None

    def __getstate__(self) -> object:
        return vars(self) | {"_log": None}

    @property
    def whole(self) -> bool:
        return bool(self._segments) and self._segments[0].start == 0

    @property
    def first_offset(self) -> int:
        return self.stream.lines.offset(self._segments[0].start)

    def load_older(self, page_bytes: int, on_share: OnShare) -> None:
        before = self._segments[0].start if self._segments else None
        self._load(self._page_start(before, page_bytes), before, on_share)

    def load_all(self, on_share: OnShare) -> None:
        self._load(0, None, on_share)

    def has_changed(self) -> bool:
        return self.stream.lines.stamp() != self.stamp

    def is_intact(self) -> bool:
        """Whether the file still holds what was read from it."""
        then, now = self.stamp, self.stream.lines.stamp()
        if now == then:
            return True
        rewritten = now.inode != then.inode or now.size == then.size
        return self.stream.lines.appendable and not rewritten and self._segments[-1].is_intact()

    def read_appended(self) -> None:
        # Stamped first, so that what is written during the read shows as a change.
        self.stamp, self._log = self.stream.lines.stamp(), None
        try:
            self._segments[-1].read(no_progress)
        except TrajledgerError:
            # What was not read must not pass for read.
            self.stamp = self.stamp._replace(inode=-1)
            raise

    def published(self) -> AgentLog:
        self._log = self._log or self._publish()
        return self._log

    def _load(self, start: int, stop: int | None, on_share: OnShare) -> None:
        if self.whole:
            return
        stop = stop if start else None
        stamp = self.stream.lines.stamp()
        segment = Segment(self.stream, start, stop)
        with collector_paused():
            segment.read(
                partial(self._report, on_share) if start == 0 and on_share is not no_progress else no_progress
            )
        if stop is None:
            self._segments = [segment]
            self.stamp = stamp if self.stream.lines.appendable else self.stamp
        else:
            self._segments.insert(0, segment)
        self._log = None

    def _report(self, on_share: OnShare, position: int) -> None:
        on_share(self.stream.lines.share_before(position))

    def _page_start(self, before: int | None, budget: int) -> int:
        lines = self.stream.lines
        while (probe := lines.back(before, budget)) != 0:
            if probe is not None:
                read = lines.read(probe, None if before is None else before - 1)
                # The probe may have landed inside a line.
                if start := self.stream.page_start(line for line in read if line[0] > probe):
                    return start
            budget *= 2
        return 0

    def _publish(self) -> AgentLog:
        torn, lines = self._segments[-1].torn, self.stream.lines
        builders: list[Builder] = [segment.builder for segment in self._segments]
        log = agent_log(self.stream, builders, lines.name, bool(torn) or builders[-1].is_cut_short)
        return replace(
            log,
            problems=(*log.problems, torn) if torn else log.problems,
            whole=self.whole,
            loaded_share=1 - lines.share_before(self._segments[0].start),
            is_intact=self._segments[-1].is_intact,
        )
