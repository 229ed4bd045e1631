"""What a person had to say twice. It goes by the first words of their messages, in English and Chinese."""

import re
from collections import deque
from collections.abc import Iterator

from ..._model.entities import MAIN_AGENT, Record
from ..._readers.core.harnesses import INTERRUPTED
from .evidence import Evidence
from .finding import Finding, finding_of

_CORRECTS = re.compile(
    r"^(?:no|nope|wrong|stop)\b|(?<!\bi )(?<!\bwe )\b(?:don.?t|do not|never|stop \w+ing)\b|\binstead\b"
    r"|, not\b|\bshould(?:n.?t| not)\b|不要|不对|别用|别再|不是|错了"
)
_REPEATS = re.compile(
    r"^(?:no\W+)?(?:once )?again[,:!]|\bi (?:already |just )?(?:told you|asked you (?:not )?to)\b"
    r"|(?:^|\b(?:as|like) |[,.!] )i (?:already |just )?said\b|how many times do i"
    r"|\byou(?:.re| are)? (?:still|keep) \w+ing\b"
    r"|说过|说了"
)
_NOT = r"not(?!.{,12} (?:sure|clear))"
_UNFIXED = re.compile(
    rf"^(?:\S+ ){{0,2}}still (?:{_NOT}|doesn.?t|isn.?t|broken|wrong|fails|failing)\b|还是不|仍然不"
    rf"|(?:\bis|\bare|\bit.?s) still (?:{_NOT}|there|broken|wrong|failing|doing|trying|happening)\b"
    r"|\bi(?:.m| am)? still (?:see|seeing|get|getting)\b"
)
# Each pattern needs one of its cues, which are found many times faster. ^ stands for the start.
_TONES = (
    ("unfixed", _UNFIXED, ("still", "不")),
    ("repeat", _REPEATS, ("again", "told you", "asked you", "said", "how many", "still", "keep ", "说")),
    ("plain", _CORRECTS, ("^no", "wrong", "stop", "don", " not", "never", "instead", "shouldn", *"不别错")),
)
_WORDS = re.compile(r"(?=([\u4e00-\u9fff]{2}))|([a-z][\w./-]*\w)")
_FILLER = re.compile(
    r"\b(?:the|an|to|of|in|on|it|is|be|do|don|not|no|for|and|or|we|you|that|this|with|please|can|use|again"
    r"|instead|never|stop|should|just|said|told)\b"
)
_MOST_REMEMBERED, _LEAST_LIKENESS = 50, 0.5


def same_corrections(evidence: Evidence) -> Iterator[Finding]:
    if (agent := evidence.snapshot.by_id.get(MAIN_AGENT)) is None:
        return
    prompts = [record for record in agent.records() if record.kind == "user" and not record.inherited]
    tones = {each.key: tone for each in prompts if (tone := _tone_of(each.preview.lower()))}
    if list(tones.values()) in ([], ["plain"]):
        return
    earlier = deque[tuple[Record, set[str]]](maxlen=_MOST_REMEMBERED)
    # A prompt that was interrupted, or whose reply failed, is often sent again as it was.
    has_replied, has_edited, latest, stopped = False, False, None, None
    for record in agent.records():
        if record.kind == "assistant":
            has_replied = has_replied or bool(record.preview)
            stopped = latest if record.status in ("cancelled", "error") else stopped
        elif record.action == "edit":
            has_edited = True
        elif record.kind == "context" and record.name == INTERRUPTED:
            stopped = latest
        if record.kind != "user" or record.inherited or record.preview.startswith(("/", "!")):
            continue
        if tone := tones.get(record.key):
            said, reason = record.preview.lower(), tone if tone == "unfixed" else None
            words = {pair or word for pair, word in _WORDS.findall(_FILLER.sub(" ", said))}
            # A rewind sends the same words again, on another branch.
            alike = [each for each, its in earlier if each.branch == record.branch and _are_alike(words, its)]
            # Nor is one that is sent again, reworded, before any work, or a long brief that is used twice.
            is_resent = bool(alike) and alike[-1].preview == latest and not has_edited
            is_said_twice = alike and not is_resent and not record.preview.endswith("…")
            if has_replied and (is_said_twice or tone != "plain") and record.preview != stopped:
                yield finding_of(
                    "same_correction",
                    [record, *alike[-1:]],
                    subject=record.preview,
                    topic=reason,
                    reason=reason,
                )
            earlier.append((record, words))
        has_replied, has_edited, latest = False, False, record.preview


def _tone_of(said: str) -> str | None:
    holds = f"^{said}".__contains__
    for tone, pattern, cues in _TONES:
        if any(map(holds, cues)) and pattern.search(said):
            return tone
    return None


def _are_alike(first: set[str], second: set[str]) -> bool:
    shared = len(first & second)
    return shared > (first != second) and shared >= _LEAST_LIKENESS * (len(first) + len(second)) / 2
