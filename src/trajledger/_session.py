"""The public face of a session."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from ._analysis.analysis import Analysis, analysis_of
from ._analysis.charts.charts import Charts
from ._analysis.costs import warn_of_unpriced
from ._analysis.rates import Prices
from ._errors import OptionError
from ._export import sharing
from ._export.files import Export
from ._export.origins import session_origin
from ._export.redaction import Redact, checked_redact
from ._export.report import ReportOptions
from ._export.session_redactor import label_mask
from ._model.model_input import ModelInput
from ._model.text import preview
from ._readers.base import Address, Log
from ._readers.registry import open_address, open_log, open_spooled, spooled_frame
from ._storage.paths import PathLike
from ._storage.spooled import Data, Spooled, on_disk
from ._store.annotations.book import Text
from ._store.annotations.file import annotations_path
from ._store.annotations.table import Said, annotations_frame, changes_in, warn_of_damage, with_problems
from ._store.cache.database import CacheOption, cache_for
from ._store.details import detail_of
from ._store.full_text import Query
from ._store.named_rows import Rows, keys_in
from ._store.store import Store, open_store
from ._store.whole import Whole
from ._store.work_tables import work_of
from ._view.analysis import ViewAnalysis
from ._view.costs import Costs
from ._view.layout import Layout
from ._view.options import TimeLike, initial_state
from ._view.protocol.controls import Mode
from ._view.state import ALL_AGENTS, ALL_BRANCHES, ViewState

if TYPE_CHECKING:
    from ._widget.view import View


def open(
    path: "PathLike | Data | pd.DataFrame | pd.Series[Any]",
    *,
    session: str | None = None,
    token: str | None = None,
    cache: CacheOption = True,
    annotations: PathLike | None = None,
) -> "Session":
    """Open a session log, its folder, an archive or a server's URL. The format is found from the content.

    It also takes a pipe, a file object, bytes, a notebook's upload, messages as a list or a dict, and a
    DataFrame of conversations or one of its rows.
    Only the header is read. Where the path holds several sessions, `session` is the id of one, or its start.
    `token` is the bearer token for a URL. `cache` is False to keep nothing, or a folder to keep its rows in.
    `annotations` is a team's file for them, in place of your own.
    """
    if session is not None and not isinstance(session, str):
        raise OptionError(f"session must be a session's id as a string, not {session!r:.80}.")
    table = spooled_frame(path, session)
    is_paths = isinstance(path, list | tuple) and all(isinstance(each, str | os.PathLike) for each in path)
    if not table and ((is_paths and path) or isinstance(path, pd.DataFrame | pd.Series)):
        raise OptionError(
            'tl.open takes one path, such as tl.discover()["path"][0] for your newest session. '
            "tl.scan reads several. A table of conversations needs them in a column such as `messages`."
        )
    place: Path | Spooled | None = None
    if isinstance(path, str) and path.lower().startswith(("http://", "https://")):
        reopen = partial(open_address, Address(path, token))
    elif token is not None:
        raise OptionError("token= is only for a URL. Leave it out to open a file or a folder.")
    elif table:
        reopen = partial(open_spooled, table, None)
    elif isinstance(place := on_disk(path), Spooled):
        reopen = partial(open_spooled, place, session)
    else:
        reopen = partial(open_log, place, session)
    store = open_store(reopen, cache_for(cache), place if isinstance(place, Path) else None, session)
    return Session(store, reopen, annotations_path(annotations))


def demo(*, annotations: PathLike | None = None) -> "Session":
    """A bundled, synthetic session. `annotations` is as for `open`."""
    # To open its folder would import every reader.
    (main,) = Path(__file__).parent.glob("_demo/sessions/*/session-*/*.zstd")
    return open(main, cache=False, annotations=annotations)


class Session:
    """One agent session with its sub-agents. Get one from `open` or `demo`.

    As a cell's last line it shows the widget. Every table and total covers the whole session, and is a copy
    that is yours to change.
    """

    def __init__(
        self, store: Store, reopen: Callable[[], Log] | None = None, annotations: Path | None = None
    ) -> None:
        store.annotations.path = annotations
        self._whole = Whole(store)
        self._origin = session_origin(store, reopen or (lambda: store.log))
        self._listed_costs = Costs()

    @property
    def records(self) -> pd.DataFrame:
        """One row per ledger entry, hidden events and inherited history included."""
        return self._origin.copy_of(self._whole.table("records"))

    @property
    def requests(self) -> pd.DataFrame:
        """One row per model call, with its timing and tokens."""
        return self._origin.copy_of(self._whole.table("requests"))

    @property
    def tools(self) -> pd.DataFrame:
        """One row per tool, MCP or sub-tool call."""
        return self._origin.copy_of(self._whole.table("tools"))

    @property
    def turns(self) -> pd.DataFrame:
        """One row per turn of one agent."""
        return self._origin.copy_of(analysis_of(self._whole.tables()).turns_frame)

    @property
    def agents(self) -> pd.DataFrame:
        """One row per agent, the main one first."""
        return self._origin.copy_of(self._whole.tables().agents)

    @property
    def edits(self) -> pd.DataFrame:
        """One row per file that a call changed, with the lines added and removed."""
        return self._origin.copy_of(work_of(self._whole.tables()).edits)

    @property
    def files(self) -> pd.DataFrame:
        """One row per path that was read or changed."""
        return self._origin.copy_of(work_of(self._whole.tables()).files)

    @property
    def interventions(self) -> pd.DataFrame:
        """One row per time that a person stepped in: a rejection, an interrupt, a steer or an answer."""
        return self._origin.copy_of(work_of(self._whole.tables()).interventions)

    @property
    def metadata(self) -> dict[str, Any]:
        """The format, id and title, where the agent worked, and an evaluation's task and scores."""
        return self._whole.snapshot().metadata

    @property
    def problems(self) -> pd.DataFrame:
        """One row per thing that could not be read."""
        damage = self._whole.store.annotations.file.problems()
        return self._origin.copy_of(with_problems(self._whole.tables().problems, damage))

    @property
    def annotations(self) -> pd.DataFrame:
        """One row per label or note. `found` is False where its records are gone."""
        book = self._whole.store.annotations
        warn_of_damage(book.file.problems())
        return self._origin.copy_of(annotations_frame(book.placed(self._whole.snapshot())))

    def annotate(
        self,
        key: Rows | None = None,
        label: Text = ...,
        note: Text = ...,
        *,
        until: str | None = None,
        author: str | None = None,
    ) -> None:
        """Save a label and a Markdown note: on a key, on each row of a table, or with no key on the session.

        `until` is the last record of a range. A label or a note that is left out comes from a column of that
        name, or stays as it was. None clears it, and `label=None, note=None` removes the annotation.
        """
        snapshot = self._whole.snapshot()
        snapshot.annotations.write(snapshot, changes_in(key, Said(label, note, until, author), snapshot))

    @property
    def complete(self) -> bool:
        """False where the log is known to be cut short."""
        return not self._whole.snapshot().cut_short

    @property
    def reported(self) -> dict[str, Any]:
        """The log's own sums over the session: five token counts, `cost_usd` and their `kind`."""
        return self._whole.tables().reported

    def totals(self) -> dict[str, int | None]:
        """Requests, tokens and tool calls. A figure that the log never recorded is None."""
        return dict(self._whole.tables().totals)

    def text(self, frame: Rows | None = None) -> pd.DataFrame:
        """The whole text, reasoning, arguments and result of each record, or of the rows named in `frame`."""
        keys = None if frame is None else keys_in(frame, self._whole.snapshot())
        return self._origin.copy_of(work_of(self._whole.tables()).text(keys))

    def search(self, pattern: str, *, regex: bool = False, case: bool = False) -> pd.DataFrame:
        """One row per record whose whole text matches, with the field and the text around its first match."""
        query = Query(pattern, regex, case)
        return self._origin.copy_of(work_of(self._whole.tables()).search(query))

    def detail(self, key: str) -> dict[str, Any]:
        """The full payload of a record or a request, with its source events under "raw"."""
        snapshot = self._whole.snapshot()
        return detail_of(snapshot.locate(snapshot.current_key(key)))

    def model_input(self, key: str, *, attempt: int | None = None) -> ModelInput:
        """What the model was given for the request `key`, on its last attempt or on `attempt`, from 1."""
        given = self._whole.snapshot().locate(key).model_input(attempt)
        assert given is not None, "a whole session has all of its history"
        return given

    def costs(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per request: its estimated cost in dollars, and the parts of that cost.

        `prices` gives dollars per million tokens, such as `{"my-model": {"input": 3, "output": 15}}`.
        """
        return self._origin.copy_of(self._priced(prices).costs)

    def context(self) -> pd.DataFrame:
        """One row per request: its prompt by source, in estimates that add up to `input_tokens`."""
        return self._origin.copy_of(analysis_of(self._whole.tables()).context_frame())

    def tool_costs(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per tool result: the tokens that it added, how often they were re-read, and the cost."""
        return self._origin.copy_of(self._priced(prices).tool_costs_frame())

    def cache_misses(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per request that paid again for cached tokens, with the extra cost and the reason."""
        return self._origin.copy_of(self._priced(prices).cache_misses_frame())

    def compaction_costs(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per compaction or rewrite: the cost of its request, and of refilling the cache."""
        return self._origin.copy_of(self._priced(prices).compaction_costs_frame())

    def time_split(self) -> pd.DataFrame:
        """Wall time as model, tools, compaction, retries and waiting. The parts add up to the whole."""
        return self._origin.copy_of(analysis_of(self._whole.tables()).time_split_frame())

    def findings(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """What went wrong or was wasted, worst first. Pass rows to `View.show` to see the evidence."""
        return self._origin.copy_of(analysis_of(self._whole.tables(), prices).findings_frame())

    @property
    def charts(self) -> Charts:
        """Altair charts: `context()`, `cost()`, `latency()`, `tools()` and `timeline()`."""
        return Charts(self._whole, label_mask, self._origin.copy_of)

    def _priced(self, prices: Prices | None) -> Analysis:
        analysis = analysis_of(self._whole.tables(), prices)
        warn_of_unpriced(analysis.unpriced_models, stacklevel=3)
        return analysis

    def refresh(self) -> None:
        """Read what was appended to the log. A file that was replaced is read again."""
        self._whole.store.refresh()

    def to_html(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        note: str | None = None,
        include_inputs: bool = False,
        include_raw: bool = False,
        redact: Redact = True,
        prices: Prices | None = None,
    ) -> Export:
        """Write the whole session, all agents and branches, as one offline file. See `View.to_html`.

        `prices` is as for `costs`.
        """
        content = ReportOptions(title, note, include_inputs, include_raw)
        return sharing.to_html(*self._everything(), path, content, redact, self._view_analysis(prices))

    def to_ndjson(self, path: PathLike, *, redact: Redact = True) -> Export:
        """Write every record with its payload and source events, in a format that `open` reads back."""
        return sharing.to_ndjson(self._whole.snapshot(), path, redact)

    def to_atif(self, path: PathLike, *, redact: Redact = True) -> Export:
        """Write the session as one ATIF v1.7 trajectory. Its images go into a folder beside the file."""
        return sharing.to_atif(self._whole.snapshot(), path, redact)

    def view(
        self,
        *,
        agent: str | None = None,
        branch: str | None = None,
        kinds: Iterable[str] | None = None,
        actions: Iterable[str] | None = None,
        query: str | None = None,
        regex: bool = False,
        time_range: tuple[TimeLike, TimeLike] | None = None,
        failures_only: bool = False,
        follow: bool = False,
        show_context: bool = False,
        mode: Mode | None = None,
        height: int = 680,
        theme: Literal["auto", "light", "dark"] = "auto",
        lang: Literal["en", "zh"] = "en",
        tz: str | None = None,
        state: Mapping[str, Any] | str | None = None,
        redact: Redact = True,
        prices: Prices | None = None,
    ) -> "View":
        """A new widget. Its traits start from `state` (a view's, or a report's link) and the other arguments.

        `redact` is for its static summary and its Export menu, and is the default of its exports.
        `prices` is as for `costs`, and serves its exports too.
        """
        # Imported here so that scripts that only want tables never load the widget stack.
        from ._widget.view import View

        look = {"height": height, "theme": theme, "lang": lang, "tz": tz}
        filters = {"agent": agent, "branch": branch, "kinds": kinds, "query": query, "time_range": time_range}
        switches = {"failures_only": failures_only, "follow": follow, "show_context": show_context}
        traits = {**look, **filters, **switches, "actions": actions, "regex": regex, "mode": mode}
        redact = checked_redact(redact)
        analysis = self._view_analysis(prices)
        return View(self._whole, initial_state(self._whole, traits, state), redact, analysis, self._origin)

    def _everything(self) -> tuple[Layout, ViewState]:
        state = initial_state(self._whole, {"agent": ALL_AGENTS, "branch": ALL_BRANCHES})
        return Layout(self._whole.snapshot(), state.filters, state.folds), state

    def _view_analysis(self, prices: Prices | None) -> ViewAnalysis:
        return ViewAnalysis(prices, self._whole.tables, self._listed_costs)

    def __repr__(self) -> str:
        return f"<trajledger.Session {preview(self._whole.store.log.id)}>"

    def _ipython_display_(self) -> None:
        self.view()._ipython_display_()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.view()._repr_mimebundle_(**options)

    def _display_(self) -> "View":
        """What marimo shows. Its editor puts a scrollbar on any taller output."""
        return self.view(height=570)
