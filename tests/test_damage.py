"""A damaged log gives all the rest, and says what it could not read."""

import gzip

import pytest

import trajledger as tl
from scripts.logs.dsh.story import story
from scripts.logs.writer import Log
from tests.support import CASES, assert_same_tables, content_of, fixture, frames, write_events
from trajledger._storage import lines as storage

V4 = content_of("v4").splitlines(keepends=True)


def opened(folder, lines):
    (folder / "log").write_bytes(b"".join(lines))
    return tl.open(folder / "log")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type":"user/mess\n', "not valid JSON"),
        (b'{"type":"user/message","data":{"content":"\xff"}}\n', "not valid UTF-8"),
        (b"\x00" * 50 + b"\n", "not valid JSON"),
        (b"[1, 2]\n", "not a valid event"),
        (b'{"type":"tool/call","data":{"name":7}}\n', "tool/call is malformed"),
        (
            b'{"type":"tool/call","data":{"arguments":' + b"[" * 10**5 + b"]" * 10**5 + b"}}\n",
            "nested deeper",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_costs_only_itself(tmp_path, line, cause):
    session = opened(tmp_path, [*V4[:9], line, *V4[9:]])
    (problem,) = session.problems.itertuples()
    assert (problem.file, problem.position) == (str(tmp_path / "log"), 10)
    assert cause in problem.cause
    assert session.totals() == CASES["v4"]["totals"]
    assert session.complete


def test_a_line_past_the_limit_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_LINE_BYTES", 2**20)
    session = opened(tmp_path, [*V4[:9], b"x" * 2**22 + b"\n", *V4[9:]])
    assert session.problems[["position", "cause"]].to_numpy().tolist() == [
        [10, "a line is longer than the limit of 1 MiB"]
    ]
    assert session.totals() == CASES["v4"]["totals"]


@pytest.mark.parametrize("first", [[], [b'{"type":"sess\n']])
def test_a_lost_header_costs_only_itself(tmp_path, first):
    session = opened(tmp_path, [*first, *V4[1:]])
    assert (session.totals(), len(session.problems)) == (CASES["v4"]["totals"], 1)


def test_repeated_lines_count_once(tmp_path):
    session = opened(tmp_path, [*V4, *V4[5:]])
    assert_same_tables(session, fixture("v4"), ("records", "requests"))
    assert session.problems["cause"].str.contains("repeated").all()


def test_half_a_surrogate_pair_keeps_its_line(tmp_path):
    text = "cut \ud83d here, whole \U0001f600, literal \\ud83d"
    session = tl.open(write_events(tmp_path / "log", (0, "user/message", {"content": text})))
    assert session.records["preview"].item() == "cut \ufffd here, whole \U0001f600, literal \\ud83d"
    assert session.problems.empty


def test_a_newer_format_is_read_with_a_warning(tmp_path):
    session = opened(tmp_path, [V4[0].replace(b'"version":4', b'"version":5'), *V4[1:]])
    assert session.totals() == CASES["v4"]["totals"]
    assert "format 5 is newer" in session.problems["cause"].item()


@pytest.mark.parametrize(
    "damage", [lambda frame: frame[:-1] + bytes([frame[-1] ^ 1]), lambda frame: frame[:20]]
)
def test_a_bad_frame_costs_only_its_lines(tmp_path, damage):
    log = Log(4)
    story(log)
    batches = log.batches()
    packed = frames(batches)
    session = opened(tmp_path, [*packed[:3], damage(packed[3]), *packed[4:]])
    assert "zstd frame at byte" in session.problems["cause"][0]
    (tmp_path / "rest").write_bytes(b"".join(batches[:3] + batches[4:]))
    assert_same_tables(session, tl.open(tmp_path / "rest"), ("records", "requests"))


def test_a_torn_frame_gives_the_lines_that_decode(tmp_path):
    header, rest = frames([V4[0], b"".join(V4[1:])])
    session = opened(tmp_path, [header, rest[:-2]])
    assert (session.totals(), session.complete) == (CASES["v4"]["totals"], False)


def test_a_cut_gzip_file_gives_its_start(tmp_path):
    packed = gzip.compress(b"".join(V4))
    session = opened(tmp_path, [packed[: len(packed) * 3 // 4]])
    assert 0 < session.totals()["requests"] < CASES["v4"]["totals"]["requests"]
    assert not session.complete
