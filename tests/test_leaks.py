"""Views that are closed leave nothing behind."""

import gc
import threading
import weakref
from pathlib import Path

import pytest
from ipywidgets.widgets.widget import _instances

import trajledger as tl
from tests.every_format import ALL_CASES, opened

ONE_OF_EACH_FORMAT = list({name.split("/")[0]: name for name in reversed(ALL_CASES)}.values())


def our_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("trajledger")}


def open_files():
    return len(list(Path("/dev/fd").iterdir()))


def use_and_close(session):
    view = session.view(follow=True)
    view._repr_mimebundle_()
    view.query = "e"
    view.selected = session.requests["key"].iloc[0]
    view.close()
    return weakref.ref(view)


def settle(earlier):
    for thread in our_threads() - earlier:
        thread.join(60)
    gc.collect()


@pytest.mark.parametrize("shares_session", [True, False])
def test_fifty_views_leave_no_thread_file_or_object(shares_session):
    earlier, shared = our_threads(), tl.demo()
    use_and_close(shared)
    settle(earlier)
    files, widgets, refs = open_files(), set(_instances), []
    for number in range(50):
        session = shared if shares_session else opened(ONE_OF_EACH_FORMAT[number % len(ONE_OF_EACH_FORMAT)])
        refs.append(use_and_close(session))
        refs += [] if shares_session else [weakref.ref(session._whole.store)]
    del session
    settle(earlier)
    assert our_threads() <= earlier
    assert open_files() <= files
    assert set(_instances) <= widgets
    assert [ref() for ref in refs if ref() is not None] == []
