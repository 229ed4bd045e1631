"""Figures in words, at a glance. They are English, unless a view's summary or report asks for Chinese."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .chinese import CHINESE

_LANG = ContextVar("lang", default="en")


@contextmanager
def speaking(lang: str) -> Iterator[None]:
    token = _LANG.set(lang)
    try:
        yield
    finally:
        _LANG.reset(token)


def say(english: str, *values: object) -> str:
    """`english` is our own wording, with a `{}` for each value, and never a log's text."""
    words = CHINESE.get(english, english) if _LANG.get() == "zh" else english
    return words.format(*values) if values else words


def counted(count: int, noun: str) -> str:
    return f"{count:,} {say(noun)}{'s' if count != 1 and say(noun) == noun else ''}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.{4 if amount >= 5e-4 else 6}f}"


def bounded_count(count: int, estimate: int | None, noun: str = "", *, brief: bool = False) -> str:
    """The count is exact where `estimate` is None, and else a lower bound: "at least 8 tokens, about 410"."""
    least = counted(count, noun) if noun else f"{count:,}"
    if estimate is None:
        return least
    # What the estimate adds is good for two digits.
    step = 10 ** max(len(str(estimate - count)) - 2, 0)
    rough = (estimate + step // 2) // step * step
    return _at_least(least, f"{rough:,}" if estimate > count else None, brief)


def bounded_dollars(amount: float, estimate: float | None, *, brief: bool = False, sign: str = "") -> str:
    """As `bounded_count`. `sign` goes before an amount that is no lower bound."""
    if estimate is None:
        return sign + dollars(amount)
    least, about = dollars(amount), dollars(max(amount, estimate))
    return _at_least(least, None if about == least else about, brief)


def _at_least(least: str, about: str | None, brief: bool) -> str:
    if brief:
        return f"≥ {least}" + f" (about {about})" * bool(about)
    return say("at least {}", least) + say(", about {}", about) * bool(about)


def duration(milliseconds: float) -> str:
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f} s"
    if (seconds := round(milliseconds / 1000)) < 3600:
        return f"{seconds // 60} min {seconds % 60:02} s"
    minutes = round(seconds / 60)
    return f"{minutes // 60:,} h {minutes % 60:02} min"


def shortened(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[: chars - 1]}…"
