"""What differs between Jupyter and marimo."""

import sys
import threading
from collections.abc import Callable


def in_marimo() -> bool:
    marimo = sys.modules.get("marimo")
    return marimo is not None and bool(marimo.running_in_notebook())


def start_thread(target: Callable[[], None], name: str) -> threading.Thread:
    """A thread that can send to the browser. marimo drops what a plain one sends."""
    kind: type[threading.Thread] = sys.modules["marimo"].Thread if in_marimo() else threading.Thread
    thread = kind(target=target, name=name, daemon=True)
    thread.start()
    return thread


def cell_is_gone() -> bool:
    """Whether marimo has re-run or deleted the cell that started this thread."""
    return bool(getattr(threading.current_thread(), "should_exit", False))
