"""A scan's summary in a report of several parts."""

import pandas as pd

from .._analysis.words import say
from .._export.article.part import Draft, Part
from .._export.article.sessions import summary_html
from .._export.redaction import Redact
from .display import MOST_SHOWN, by_cost, scan_html
from .scan import Scan


class EmbeddedScan(Part):
    def __init__(self, scan: Scan, sessions: pd.DataFrame, redact: Redact = True) -> None:
        """`sessions` are the rows of the scan's that are summed up."""
        self._sessions, self._sizes = sessions, (len(scan._merged.members), len(scan._merged.problems))
        self.tables, self.redact = [sessions], redact

    def html(self, draft: Draft) -> str:
        shown, label = draft.masks.table(by_cost(self._sessions).iloc[:MOST_SHOWN]), say("Sessions")
        html = scan_html(self._sessions, shown, *self._sizes, in_python=False)
        return summary_html(draft.list_entry(label), label, html)
