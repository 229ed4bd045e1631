"""What a file's name promises, so that no export is written under a name that misleads."""

from pathlib import PurePath
from typing import Literal

from .._errors import OptionError

Format = Literal["html", "markdown", "ndjson", "atif"]

_NAMES: dict[Format, str] = {"html": "HTML", "markdown": "Markdown", "ndjson": "NDJSON", "atif": "ATIF"}
_OURS: dict[str, Format] = {
    ".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown",
    ".ndjson": "ndjson", ".jsonl": "ndjson", ".json": "atif",
}  # fmt: skip
_OTHERS = frozenset((
    ".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".tex", ".rst", ".ppt", ".pptx", ".ipynb",
    ".csv", ".tsv", ".xls", ".xlsx", ".ods", ".parquet", ".feather", ".arrow", ".pkl", ".db", ".sqlite",
    ".xml", ".yaml", ".yml", ".toml", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg",
    ".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".zstd", ".7z",
))  # fmt: skip


def format_named_by(name: str) -> Format | None:
    return _OURS.get(PurePath(name).suffix.lower())


def check_ending(name: str, *formats: Format) -> None:
    """The first of `formats` is written, and the endings of the others are near enough."""
    ending = PurePath(name).suffix.lower()
    is_plain_text = ending == ".txt" and formats[0] == "html"
    if is_plain_text or ending in _OTHERS or _OURS.get(ending, formats[0]) not in formats:
        advice = " For a PDF, print the HTML report from a browser." if ending == ".pdf" else ""
        raise OptionError(
            f"{name} would hold {_NAMES[formats[0]]}, which is not what {ending} says. "
            "The formats are HTML (.html) and Markdown (.md) for a report, "
            f"and NDJSON (.ndjson) and ATIF (.json) for an export.{advice}"
        )
