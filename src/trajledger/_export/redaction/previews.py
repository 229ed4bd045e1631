"""A preview may end in the middle of a secret, where no rule can know it, so it is made anew."""

from collections.abc import Callable, Iterator

from ..._model.payload import Payload
from ..._model.text import PREVIEW_CHARS, one_line, preview
from .scanner import Scanner
from .spans import Span, masked, merged

# How far past a preview's end a rule may have to look.
_MARGIN = 2**12
_LONGEST_HEAD = 2**20
_MOST_EVENTS = 4


def texts_of(payload: Payload) -> Iterator[str]:
    yield from filter(
        None,
        (
            payload.text,
            payload.reasoning,
            payload.arguments,
            payload.result,
            payload.progress,
            *(call.arguments for call in payload.calls),
            *(attempt.discarded for attempt in payload.attempts),
        ),
    )


def redacted_preview(
    shown: str, payload: Payload, scanner: Scanner, mask: Callable[[str, list[Span]], str]
) -> str:
    failures = (payload.failure, *(attempt.failure for attempt in payload.attempts))
    sources = [*texts_of(payload), payload.setup.system or "", *map(str, filter(None, failures))]
    source = next((text for text in sources if preview(text) == shown), None)
    if source is None:
        nearby = [*sources, *payload.raw[:_MOST_EVENTS], *payload.raw[_MOST_EVENTS:][-1:]]
        spans = merged([*_cut_secrets(shown, nearby, scanner), *scanner.spans(shown)])
        return mask(shown, spans)
    head, spans = _head(source.lstrip(), scanner)
    return preview(mask(head, spans)) if spans else shown


def _head(text: str, scanner: Scanner) -> tuple[str, list[Span]]:
    """The start of `text`, long enough to fill a preview once it is masked, and the secrets that reach it."""
    length = 2 * _MARGIN
    while True:
        head = text[:length]
        spans = scanner.spans(head)
        if length >= min(len(text), _LONGEST_HEAD) or len(masked(head, spans)) > _MARGIN:
            break
        length *= 4
    reach, shown = 2 * PREVIEW_CHARS + 1, []
    for span in spans:
        if span.start < reach:
            shown.append(span)
            reach += span.end - span.start
    return head[:reach], shown


def _cut_secrets(shown: str, texts: list[str], scanner: Scanner) -> Iterator[Span]:
    """Where `shown` ends with the start of a secret that one of `texts` holds whole."""
    if not shown.endswith("…"):
        return
    body = shown[:-1]
    for text in texts:
        head = text[: 4 * _MARGIN]
        for span in scanner.spans(head):
            for written in {span.secret, head[span.start : span.end]}:
                secret = one_line(written[:PREVIEW_CHARS])
                at = body.find(secret[:3])
                while at >= 0 and not secret.startswith(body[at:]):
                    at = body.find(secret[:3], at + 1)
                if at >= 0:
                    yield Span(at, len(shown), span.secret, span.kind)
