"""A progress bar for Python callers: in a notebook or a terminal, and never in a pipe."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .track import OnShare, no_progress


@contextmanager
def progress_bar(title: str, is_long: bool) -> Iterator[OnShare]:
    if not is_long:
        yield no_progress
        return
    ipython = sys.modules.get("IPython")
    is_in_cell = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    with (_in_cell if is_in_cell else _in_terminal)(title) as on_share:
        yield on_share


@contextmanager
def _in_cell(title: str) -> Iterator[OnShare]:
    """Not tqdm's, which is a widget: that can stay on the page, and is saved with the notebook."""
    from IPython.display import DisplayHandle

    handle, shown = DisplayHandle(), 0

    def bar(percent: int) -> dict[str, str]:
        style = "vertical-align: middle"
        return {"text/html": f'{title} <progress style="{style}" max="100" value="{percent}"></progress>'}

    def on_share(share: float) -> None:
        nonlocal shown
        if shown != (percent := round(100 * share)):
            shown = percent
            handle.update(bar(percent), raw=True)

    handle.display(bar(0), raw=True)
    try:
        yield on_share
    finally:
        # With no type at all, nbconvert would warn.
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def _in_terminal(title: str) -> Iterator[OnShare]:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        # Its watchdog thread would outlive the bar.
        monitor_interval = 0

    with Bar(total=100, desc=title, bar_format="{l_bar}{bar}", leave=False, disable=None) as bar:

        def on_share(share: float) -> None:
            bar.update(round(100 * share) - bar.n)

        yield on_share
