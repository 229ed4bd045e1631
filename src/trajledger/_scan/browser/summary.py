"""The static summary that a notebook stores in place of the browser. See `_widget/summary.py`."""

import threading
import uuid
from collections.abc import Callable

from IPython.display import publish_display_data

from ..._analysis.words import speaking
from ..._store.track import no_progress
from ..display import MOST_SHOWN, by_cost, scan_html
from ..shareable import Shareable
from .controller import Controller


class Summary:
    """It has only the sessions that are listed. The titles of large ones follow when they are safe."""

    def __init__(
        self,
        controller: Controller,
        sizes: tuple[int, int],
        shareable: Shareable,
        spawn: Callable[[Callable[[], None]], object],
    ) -> None:
        """`sizes` are how many sessions and problems the whole scan has."""
        self._controller, self._sizes, self._shareable, self._spawn = controller, sizes, shareable, spawn
        self.css_class = f"trajledger-summary-{uuid.uuid4().hex}"
        self._lock = threading.RLock()
        self._is_shown = self._is_searching = False

    def html(self) -> str:
        if self._shareable.is_quick(names := self._costliest()):
            self._shareable.search(names, no_progress)
        return self._html()

    def show(self) -> None:
        with self._lock:
            self._publish(self.html(), is_update=False)
            self._is_shown = True

    def update(self) -> None:
        with self._lock:
            if self._is_shown:
                self._publish(self._html(), is_update=True)

    def close(self) -> None:
        self._is_shown = False

    def _costliest(self) -> list[str]:
        return by_cost(self._controller.listed())["session"].iloc[:MOST_SHOWN].tolist()

    def _html(self) -> str:
        listed, (sessions, problems) = self._controller.listed(), self._sizes
        with speaking(self._controller.look.lang):
            return scan_html(
                listed, self._shareable.of(by_cost(listed).iloc[:MOST_SHOWN]), sessions, problems
            )

    def _publish(self, html: str, is_update: bool) -> None:
        output = {"text/html": f'<div class="{self.css_class}">{html}</div>'}
        publish_display_data(output, transient={"display_id": self.css_class}, update=is_update)
        if not self._is_searching and self._shareable.left(self._costliest()):
            self._is_searching = True
            self._spawn(self._search)

    def _search(self) -> None:
        self._shareable.search(self._costliest(), no_progress)
        with self._lock:
            self._is_searching = False
            self.update()
