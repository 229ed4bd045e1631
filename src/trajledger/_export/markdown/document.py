"""The head, the findings and the records, fitted to the room that there is."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from ..._analysis.findings.titles import title_of
from ..._analysis.words import counted
from ..._model.text import PREVIEW_CHARS, one_line
from ..._store.track import OnShare
from ..._view.protocol.notes import Note
from ..annotations import notes_in
from ..excerpt import Excerpt
from ..files import redaction_note
from ..findings import findings_in
from ..wording import filters_text, place_text, stakes_text, totals_text
from .quoting import code, quote
from .ranking import by_worth
from .sections import Section, section_of

# A GitHub issue holds 65,536, and its writer has something to say too.
ISSUE_CHARS = 60_000
LEAST_TOTAL_CHARS = 2_000
# Of a payload. With less it says nothing, so records go instead.
_LEAST_SHARE = 120
_TITLE_CHARS = 120


def markdown_of(
    excerpt: Excerpt,
    title: str | None,
    note: str | None,
    max_chars: int | None,
    on_share: OnShare,
    max_total_chars: int | None = ISSUE_CHARS,
) -> str:
    document = _Document(excerpt, title, note, max_chars)
    return document.whole(max_total_chars, on_share) or document.fitted(max_total_chars or 0, on_share)


class _Document:
    """It reads a record only while there may be room for it."""

    def __init__(self, excerpt: Excerpt, title: str | None, note: str | None, max_chars: int | None) -> None:
        layout = excerpt.layout
        self._excerpt, self._max_chars = excerpt, max_chars
        self._title, self._is_titled = excerpt.title(title), title is not None
        self._note = excerpt.redactor.text(note)
        self._filters = filters_text(excerpt.filters(), layout)
        self._totals = totals_text(layout, excerpt.analysis.costs.total(layout))
        self._records = [layout.kept_record(rank) for rank in range(layout.totals.records)]
        self._failures_before = list(accumulate((r.status == "error" for r in self._records), initial=0))
        self._annotations = list(notes_in(excerpt))
        self._sections: dict[int, Section] = {}
        findings = excerpt.analysis.findings(excerpt.snapshot)
        self._findings = [finding for finding in findings if not excerpt.keys.isdisjoint(finding.keys)]

    def whole(self, room: int | None, on_share: OnShare) -> str | None:
        """None if it does not fit."""
        places, size = range(len(self._records)), 0
        for at in places:
            on_share(at / len(places))
            section = self._section(at)
            if room and (size := size + len(section.written(None))) > room:
                return None
        findings = [*self._annotation_lines(None), *self._finding_lines(None)]
        text = _joined([*self._head(None), *findings, *self._body(list(places), None)])
        return text if room is None or len(text) <= room else None

    def fitted(self, room: int, on_share: OnShare) -> str:
        """As many records as fit at their shortest, and then payloads as long as fit."""
        findings, ranked, size = list(self._finding_lines(room // 10)), [], 0
        evidence = {key for finding in self._findings[: len(findings)] for key in finding.keys[:3]}
        evidence |= {key for note in self._annotations for key in note.target.keys[:3]}
        findings[:0] = self._annotation_lines(room // 5)
        for at in by_worth(self._records, evidence):
            on_share(size / room)
            # One that would take the room of all the others is passed over.
            if (own := len(self._section(at).written(_LEAST_SHARE))) <= room // 2:
                ranked.append(at)
                if (size := size + own) > room:
                    break

        def text(count: int, share: int) -> str:
            places = sorted(ranked[:count])
            notice = self._notice(places, share, room)
            return _joined([*self._head(room), notice, *findings, *self._body(places, share)])

        count = bisect_left(range(1, len(ranked) + 1), True, key=lambda n: len(text(n, _LEAST_SHARE)) > room)
        more = bisect_left(range(_LEAST_SHARE + 1, room), True, key=lambda n: len(text(count, n)) > room)
        return text(count, _LEAST_SHARE + more)

    def _section(self, at: int) -> Section:
        if at not in self._sections:
            self._sections[at] = section_of(self._excerpt, self._records[at], self._max_chars)
        return self._sections[at]

    def _head(self, room: int | None) -> list[str | None]:
        excerpt, note, chars = self._excerpt, self._note, room and room // 20
        if note and room and len(note) > room // 4:
            # Cut Markdown could leave a fence open, and the log text after it outside of one.
            note = quote(None, note, "text", None).written(room // 10)
        title = one_line(self._title)
        is_own = self._is_titled and len(title) <= (chars or len(title))
        return [
            f"# {title if is_own else code(title, min(chars or _TITLE_CHARS, _TITLE_CHARS))}",
            note,
            f"{len(self._records):,} of {excerpt.snapshot.row_count:,} records of session "
            f"{code(excerpt.session, chars)}{', whose log is cut short' * excerpt.snapshot.cut_short}. "
            f"Filters: {code(self._filters, chars)}.",
            self._totals + " · times not recorded" * (not excerpt.snapshot.has_times),
            redaction_note(excerpt.redactor.masked),
        ]

    def _notice(self, places: list[int], share: int, room: int) -> str:
        cuts = sum(self._sections[at].cuts(share) for at in places)
        failures = self._failures_before[-1] - sum(self._records[at].status == "error" for at in places)
        gone = len(self._records) - len(places)
        parts = [gone and _left_out(gone, failures), cuts and f"{counted(cuts, 'long text')} shortened"]
        return (
            f"**Cut to fit {room:,} characters**{''.join(f' · {part}' for part in parts if part)}. "
            "`max_total_chars=None` or `--full` gives everything."
        )

    def _annotation_lines(self, room: int | None) -> Iterator[str]:
        chars = room and max(room // max(4, len(self._annotations)), _LEAST_SHARE)
        lines = (_annotation_text(note, chars) for note in self._annotations)
        return _listed("## Annotations", lines, len(self._annotations), "annotation", room)

    def _finding_lines(self, room: int | None) -> Iterator[str]:
        """A paragraph each, or a notebook would typeset what lies between two dollar signs."""
        lines = (
            f"- {code(title_of(finding))}{stakes_text(row)} · {code(row.key, PREVIEW_CHARS)}"
            for finding, row in findings_in(self._excerpt)
        )
        return _listed("## Findings, worst first", lines, len(self._findings), "finding", room)

    def _body(self, places: list[int], share: int | None) -> Iterator[str]:
        names_agent, before = len(self._excerpt.agents) > 1, 0
        setting: tuple[str | None, str | None] = None, None
        if places and (self._findings or self._annotations) and self._records[places[0]].kind != "user":
            yield "## Records"
        for at in places:
            yield from self._gap(before, at)
            section, before = self._sections[at], at + 1
            changes = [
                names_agent and section.agent != setting[0] and f"Agent {section.agent}",
                section.day != setting[1] and section.day and f"{section.day}, times in UTC",
            ]
            if any(changes):
                yield f"— {' · '.join(part for part in changes if isinstance(part, str))} —"
            setting = section.agent, section.day or setting[1]
            yield section.written(share)
        yield from self._gap(before, len(self._records))

    def _gap(self, start: int, stop: int) -> Iterator[str]:
        if start < stop:
            failures = self._failures_before[stop] - self._failures_before[start]
            yield f"*… {_left_out(stop - start, failures)} …*"


def _listed(heading: str, lines: Iterator[str], count: int, noun: str, room: int | None) -> Iterator[str]:
    """As many of the `count` lines as fit."""
    size = 0
    if count:
        yield heading
    for told, line in enumerate(lines):
        if room and (size := size + len(line)) > room:
            yield f"*{counted(count - told, noun)} left out.*"
            return
        yield line


def _annotation_text(note: Note, chars: int | None) -> str:
    """A note may quote the log, so it stays text as the log does."""
    facts = [code(each, PREVIEW_CHARS) for each in (note.label, *note.target.keys[:1], note.author) if each]
    words = note.note and quote(None, note.note, "prose", None).written(chars)
    return _joined([" · ".join([f"**On {place_text(note)}**", *facts]), words]).rstrip("\n")


def _left_out(records: int, failures: int) -> str:
    return f"{counted(records, 'record')} left out" + f", {failures:,} of them failed" * bool(failures)


def _joined(paragraphs: list[str | None]) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
