"""A comparison as HTML and as plain text. Both are saved in a notebook, so both are redacted."""

from collections import Counter

from ..._analysis.compare.compared import Compared
from ..._analysis.compare.steps import parting
from ..._analysis.compare.totals import unpriced_requests
from ..._analysis.run_sums import SUM_WORDS
from ..._analysis.words import counted, shortened
from ..._model.text import preview
from ..files import redaction_note
from ..prose import without_markdown
from ..redaction import Redact, Redactor
from ..session_redactor import redactor_for
from .markup import TINTS, faint, quoted, tag
from .steps import LABELS, Opener, StepsTable
from .totals import totals_html, totals_text


class ComparisonPage:
    def __init__(self, compared: Compared, redact: Redact) -> None:
        self.snapshots, self.redact = compared.snapshots, redact
        self._compared, self._totals, self._steps = compared, compared.totals, compared.steps

    def text(self) -> str:
        """It quotes nothing from the logs."""
        return "\n".join(
            [" ".join(self._verdict()), "", totals_text(self._totals, self._compared.bounds), *self._notes()]
        )

    def html(self, redactor: Redactor | None = None, opener: Opener | None = None) -> str:
        """Inside a report, it takes that report's redactor and links."""
        snapshots, is_alone = self.snapshots, redactor is None
        redactor = redactor or redactor_for(snapshots[0], self.redact, snapshots[1])
        titles = "".join(
            f'<div style="margin-bottom:3px">{tag(side, TINTS[f"only_{side}"])} '
            f"{quoted(shortened(without_markdown(preview(redactor.text(snapshot.title))), 120))}</div>"
            for side, snapshot in zip("ab", snapshots, strict=True)
        )
        steps = StepsTable(self._steps, snapshots, redactor, opener).html() if self._steps else ""
        headline, counts = self._verdict()
        notes = " ".join([*self._notes(), redaction_note(redactor.masked) * is_alone])
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="font-size:13px;max-width:1100px;width:100%">'
            f'{titles}<div style="margin-top:10px">{totals_html(self._totals, self._compared.bounds)}</div>'
            f'<div style="margin:6px 0"><b>{headline}</b> {faint(counts)}</div>{steps}'
            f'<div style="font-size:11px">{faint(notes)}</div></div>'
        )

    def _verdict(self) -> tuple[str, str]:
        if not self._steps:
            return "Neither run called a tool.", ""
        counts = Counter[str](step.change for step in self._steps)
        words = ", ".join(f"{counts[change]:,} {label}" for change, label in LABELS.items() if counts[change])
        first = parting(self._steps)
        headline = f"The runs part at step {first[0]:,}." if first else "The runs made the same calls."
        return headline, f"{counted(len(self._steps), 'step')}: {words}."

    def _notes(self) -> list[str]:
        notes = []
        for at, (name, side) in enumerate(zip("ab", self._compared.sides, strict=True)):
            tables = side.tables
            if unpriced := unpriced_requests(side):
                lack = f"In {name}, no price is known for {counted(unpriced, 'request')}"
                notes.append(f"{lack}, so the costs are not compared: pass prices=.")
            if self._compared.bounds[at]["output_is_lower_bound"]:
                notes.append(f"In {name}, output tokens are a lower bound, so the estimate is compared.")
            if kind := tables.snapshot.sum_kind:
                notes.append(f"In {name}, tokens are {SUM_WORDS[kind]}.")
            if any(request.estimated for request in tables.request_rows):
                notes.append(f"In {name}, the split of time is estimated.")
            if left := self._compared.abandoned_calls(at):
                notes.append(f"In {name}, the steps leave out {counted(left, 'abandoned call')}.")
            if problems := len(tables.snapshot.problems):
                notes.append(f"In {name}, reading the log met {counted(problems, 'problem')}.")
        return notes
