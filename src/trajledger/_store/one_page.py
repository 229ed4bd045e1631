"""Loads a session that can only be read whole."""

from .._model.entities import Problem
from .._readers.base import OnePageLog
from .._readers.work.afterwards import fill_in
from .snapshot import AgentLog, agent_log
from .track import OnShare


class OnePageLoader:
    def __init__(self, log: OnePageLog) -> None:
        self.log, self.poll_seconds = log, log.poll_seconds
        self._agents: list[AgentLog] = []

    def unloaded_bytes(self) -> int:
        return 0

    def read_all(self, on_share: OnShare) -> None:
        if not self._agents:
            self.read_appended(whole=True)

    read_older = read_all

    def read_appended(self, whole: bool) -> None:
        if reading := self.log.read():
            for source, builder in reading.agents:
                fill_in(source, builder)
            self._agents = [
                agent_log(source, [builder], self.log.name, cut_short=reading.cut_short)
                for source, builder in reading.agents
            ]

    def agents(self) -> list[AgentLog]:
        return self._agents

    def problems(self) -> list[Problem]:
        return []
