"""The built front end."""

from pathlib import Path

from ._errors import TrajledgerError


def static_text(name: str) -> str:
    path = Path(__file__).parent / "_static" / name
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        raise TrajledgerError(
            f"{path} is missing. In a checkout, run `make bundle`; otherwise reinstall trajledger."
        ) from None
