"""The public face of a comparison."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from ._analysis.compare.steps import parting, steps_frame
from ._analysis.compare.totals import COSTS, unpriced_requests
from ._analysis.rates import Prices, checked_prices
from ._errors import OptionError
from ._export.comparison.page import ComparisonPage
from ._export.origins import joint_origin
from ._export.redaction import Redact, checked_redact
from ._session import Session, open
from ._storage.paths import PathLike
from ._view.comparison.answers import ComparisonAnswers
from ._view.options import checked
from ._view.protocol.controls import Look

if TYPE_CHECKING:
    from ._widget.comparison import ComparisonView

Run = Session | PathLike


def compare(a: Run, b: Run, *, prices: Prices | None = None, redact: Redact = True) -> "Comparison":
    """Two runs side by side. Each is a `Session`, or what `open` takes.

    `prices` is as for `Session.costs`. `redact` is for the display, which a notebook saves.
    """
    redact = checked_redact(redact)
    checked_prices(prices)
    return Comparison(_opened(a), _opened(b), prices, redact)


class Comparison:
    """Two sessions as they were when `compare` was called. Each table is a copy that is yours to change."""

    def __init__(self, a: Session, b: Session, prices: Prices | None, redact: Redact) -> None:
        self.a, self.b = a, b
        self._answers = ComparisonAnswers(a._whole, b._whole, prices)
        self._totals, self._steps = self._answers.compared.totals, self._answers.compared.steps
        self._origin = joint_origin(a._origin, b._origin)
        self._page = ComparisonPage(self._answers.compared, redact)

    @property
    def totals(self) -> pd.DataFrame:
        """One row per measure: `a`, `b`, their `difference` (b - a) and their `ratio` (b / a)."""
        totals = self._totals.copy()
        # A display marks a part of a cost as such, which a table cannot.
        for name, side in zip("ab", self._answers.compared.sides, strict=True):
            if unpriced_requests(side):
                totals.loc[COSTS, name] = pd.NA
        return totals

    @property
    def steps(self) -> pd.DataFrame:
        """The tool calls in step. Pass `key_a` or `key_b` to that side's `View.show`."""
        return self._origin.copy_of(self._frame)

    @property
    def divergence(self) -> pd.DataFrame:
        """The rows of `steps` where the runs first part. Empty if they never do."""
        return self._origin.copy_of(self._frame.iloc[parting(self._steps)])

    def view(
        self,
        *,
        height: int = 680,
        theme: Literal["auto", "light", "dark"] = "auto",
        lang: Literal["en", "zh"] = "en",
        tz: str | None = None,
    ) -> "ComparisonView":
        """A new widget. A comparison shows one as a cell's last line."""
        # Imported here so that scripts that only want tables never load the widget stack.
        from ._widget.comparison import ComparisonView

        given = {"height": height, "theme": theme, "lang": lang, "tz": tz}
        look = Look(**{name: checked(name, value, self.a._whole, None) for name, value in given.items()})
        return ComparisonView(self._answers, look, self._page, self._origin)

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return steps_frame(self._steps)

    def __repr__(self) -> str:
        return self._page.text()

    def _ipython_display_(self) -> None:
        self.view()._ipython_display_()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.view()._repr_mimebundle_(**options)

    def _display_(self) -> "ComparisonView":
        """What marimo shows. Its editor puts a scrollbar on any taller output."""
        return self.view(height=570)

    def _repr_html_(self) -> str:
        return self._page.html()


def _opened(run: Run) -> Session:
    if not isinstance(run, Session | str | os.PathLike):
        raise OptionError(
            f"compare() takes sessions or the paths of logs, not a {type(run).__name__}. "
            "For a row of a scan, pass scan.open(row)."
        )
    return run if isinstance(run, Session) else open(run)
