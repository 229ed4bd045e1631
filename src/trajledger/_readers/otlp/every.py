"""All the sessions of a file of traces, from one reading of it."""

from pathlib import Path

from ..._storage.files import open_lines
from ..base import Log, Reading
from .assembly import assemble
from .collector import Collector
from .sessions import Traces, sessions_in


class _ReadOnce:
    poll_seconds = 0.0

    def __init__(self, name: str, collector: Collector, traces: Traces) -> None:
        self.id, self.name, self._collector, self._traces = traces.id, name, collector, traces

    def read(self) -> Reading:
        torn = self._collector.torn
        problems = [*self._collector.problems, *([torn] if torn else [])]
        return Reading(assemble(self._traces, self.name, problems), cut_short=torn is not None)

    def holds(self, path: Path) -> bool:
        return False

    def image(self, image_id: str) -> None:
        return None


def every_session(path: Path) -> dict[str, Log]:
    collector = Collector(path, open_lines(path))
    return {each.id: _ReadOnce(str(path), collector, each) for each in sessions_in(collector.spans.values())}
