"""Each further turn or sub-agent costs an export as much as the one before."""

import sys
from pathlib import Path

import pytest

import trajledger as tl
from scripts.logs.shapes import WRITERS, write_shape
from tests.every_format import every_fixture, opened, shared
from trajledger._export import sharing
from trajledger._export.report import ReportOptions
from trajledger._view.analysis import ViewAnalysis
from trajledger._view.layout import Layout
from trajledger._view.state import Filters, ViewState

PACKAGE = str(Path(tl.__file__).parent)


def markdown(session, _):
    state = ViewState(Filters(agent="all"))
    layout = Layout(session._whole.snapshot(), state.filters, state.folds)
    sharing.to_markdown(layout, ReportOptions(), None, None, False, ViewAnalysis())


EXPORTS = {
    "html": lambda session, path: session.to_html(path, include_inputs=True, redact=False),
    "markdown": markdown,
    "ndjson": lambda session, path: session.to_ndjson(path, redact=False),
    "atif": lambda session, path: session.to_atif(path, redact=False),
}


def lines_run(work, *arguments):
    count = 0

    def trace(frame, event, _):
        nonlocal count
        count += 1
        return trace

    def enter(frame, event, _):
        """Of other packages, only calls count."""
        nonlocal count
        count += 1
        return trace if frame.f_code.co_filename.startswith(PACKAGE) else None

    before = sys.gettrace()
    sys.settrace(enter)
    try:
        work(*arguments)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("shape", ["turns", "agents"])
@pytest.mark.parametrize("program", [*WRITERS, "to_ndjson", "to_atif"])
def test_the_work_of_an_export_is_linear(tmp_path, program, shape):
    sessions = []
    for count in (10, 20, 30):
        session = tl.open(
            write_shape(program if program in WRITERS else "dsh", shape, count, tmp_path / f"{count}")
        )
        if program not in WRITERS:
            session = tl.open(getattr(session, program)(tmp_path / f"{count}.out"))
        assert session.totals()["agents"] == 1 + count * (shape == "agents")
        sessions.append(session)
    for name, export in EXPORTS.items():
        export(sessions[0], tmp_path / "out")
        few, more, most = (lines_run(export, session, tmp_path / "out") for session in sessions)
        assert most - more < 1.013 * (more - few), name


@every_fixture
def test_an_input_does_not_depend_on_those_read_before(name):
    """Backwards, no input can go on from the last."""
    forwards, backwards = opened(name), opened(name)
    keys = list(shared(name).requests["key"])
    assert [forwards.model_input(k) for k in keys] == [backwards.model_input(k) for k in keys[::-1]][::-1]
