"""Times as logs write them."""

from datetime import UTC, datetime

# What every host and pandas can show: 1970 to 2200.
LATEST_MS = 7_258_118_400_000


def iso_milliseconds(text: object) -> float | None:
    """An ISO 8601 time, in UTC unless it names a zone. None for anything else."""
    try:
        time = datetime.fromisoformat(text)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    milliseconds = ((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1e6 + 0.5) // 1.0 / 1e3
    return milliseconds if 0 < milliseconds < LATEST_MS else None
