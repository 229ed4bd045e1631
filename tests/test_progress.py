"""The progress bar of long work in a notebook."""

import re
from types import SimpleNamespace

import IPython
import pytest
from IPython.core import display_functions

from trajledger._store.progress import progress_bar


def test_a_bar_moves_and_leaves_nothing_in_the_cell_even_if_the_work_fails(monkeypatch):
    shown = []
    monkeypatch.setattr(IPython, "get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr(display_functions, "display", lambda data, **_: shown.append(data))

    def work():
        with progress_bar("Scanning", is_long=True) as on_share:
            for share in (0, 0.5, 0.501):
                on_share(share)
            raise OSError("gone")

    with pytest.raises(OSError, match="gone"):
        work()
    *bars, last = shown
    values = [re.fullmatch(r'Scanning <progress .*value="(\d+)".*', bar["text/html"])[1] for bar in bars]
    assert (values, last) == (["0", "50"], {"text/plain": ""})
