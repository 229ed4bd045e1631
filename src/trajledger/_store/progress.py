"""A progress bar for Python callers: in a notebook or a terminal, and never in a pipe."""

from collections.abc import Iterator
from contextlib import contextmanager

from .track import OnShare, no_progress


@contextmanager
def progress_bar(title: str, is_long: bool) -> Iterator[OnShare]:
    if not is_long:
        yield no_progress
        return
    from tqdm.auto import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        # Its watchdog thread would outlive the bar.
        monitor_interval = 0

    with Bar(total=100, desc=title, bar_format="{l_bar}{bar}", leave=False, disable=None) as bar:

        def on_share(share: float) -> None:
            bar.update(round(100 * share) - bar.n)

        yield on_share
