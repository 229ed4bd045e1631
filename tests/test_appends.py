"""Logs that grow, shrink or are replaced while they are open."""

import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from random import Random
from unittest.mock import create_autospec

import pytest

import trajledger as tl
from scripts.logs.large import write_large
from scripts.logs.writer import Call, Log, delegate, home, save, spawn
from tests.support import (
    CASES,
    Browser,
    assert_same_tables,
    content_of,
    every_case,
    fixture,
    frames,
    paged,
    store_of,
)
from trajledger._model import block, builder
from trajledger._readers.dsh.parser import DshParser
from trajledger._view import search
from trajledger._view.search import Search

V4 = content_of("v4").splitlines(keepends=True)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def eventually(condition):
    for _ in range(1500):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("the condition never held")


def batches_of(name, random):
    header, *lines = (line + b"\n" for line in content_of(name).split(b"\n")[:-1])
    size = random.randint(1, 8)
    return [header, *(b"".join(lines[i : i + size]) for i in range(0, len(lines), size))]


@every_case
def test_appends_cut_at_any_byte_give_the_tables_of_one_read(tmp_path, name):
    random = Random(name)
    header, *rest = random.choice([list, frames])(batches_of(name, random))
    body, path = b"".join(rest), tmp_path / "log"
    cuts = sorted(random.randint(0, len(body)) for _ in range(random.randint(1, 20)))
    path.write_bytes(header + body[: cuts[0]])
    session = paged(path, random.choice([1, random.randint(1, 4000)]))
    browser, whole_from = Browser(session.view()), random.randint(0, len(cuts))
    for number, (start, end) in enumerate(zip(cuts, [*cuts[1:], len(body)], strict=True)):
        if number == whole_from:
            browser.load("all")
        append(path, body[start:end])
        session.refresh()
    assert_same_tables(session, whole := tl.open(path))
    assert browser.rows() == Browser(whole.view()).rows()


@pytest.mark.parametrize("compress", [False, True])
def test_one_byte_at_a_time(tmp_path, compress):
    lines = content_of("line-separators").replace(b"\n", b"\r\n").split(b"\n")[:-1]
    header, *rest = (frames if compress else list)(line + b"\n" for line in lines)
    (path := tmp_path / "log").write_bytes(header)
    session = tl.open(path)
    stream = store_of(session).loaded().main.source
    for line, written in zip(lines[1:], rest, strict=True):
        # Of a line in ASCII, only the two ends.
        ends = [*range(1, 8), *range(len(written) - 6, len(written) + 1)]
        for start, end in pairwise([0, *ends] if line.isascii() else range(len(written) + 1)):
            append(path, written[start:end])
            session.refresh()
    assert store_of(session).loaded().main.source is stream, "the file was read again"
    assert_same_tables(session, fixture("line-separators"))


@pytest.mark.parametrize("held", ["the same", "the last", "all the rest"])
@pytest.mark.parametrize("lacks", [1, 4, 5, "any"])
@pytest.mark.parametrize("is_seen_truncated", [False, True])
def test_a_torn_frame_that_is_truncated_and_written_again(tmp_path, held, lacks, is_seen_truncated):
    random = Random(f"{held} {lacks} {is_seen_truncated}")
    batches = batches_of(random.choice(list(CASES)), random)
    path, torn = tmp_path / "log", random.randrange(1, len(batches))
    sound = b"".join(frames(batches[:torn]))
    # The second writing need not hold the same events as the first.
    first = {"the same": batches[torn], "the last": batches[-1], "all the rest": b"".join(batches[torn:])}
    (lost,) = frames([first[held]])
    path.write_bytes(sound + lost[: -(random.randrange(1, len(lost)) if lacks == "any" else lacks)])
    session = tl.open(path)
    assert not session.complete
    with path.open("r+b") as file:
        file.truncate(len(sound))
    if is_seen_truncated:
        session.refresh()
    append(path, b"".join(frames(batches[torn:])))
    session.refresh()
    assert session.complete
    assert_same_tables(session, tl.open(path))


@pytest.mark.parametrize(
    "content",
    [b"".join(V4[:12]), content_of("compaction-v0"), gzip.compress(content_of("v0"))],
    ids=["shorter", "longer", "gzip"],
)
@pytest.mark.parametrize("in_place", [True, False])
def test_a_replaced_file_is_read_again(tmp_path, content, in_place):
    (path := tmp_path / "log").write_bytes(b"".join(V4))
    session = tl.open(path)
    view = session.view()
    view.selected = key = session.tools["key"].iloc[-1]
    (written := path if in_place else tmp_path / "new").write_bytes(content)
    written.replace(path)
    with pytest.raises(tl.TrajledgerError, match="rewritten"):
        session.detail(key)
    session.refresh()
    assert_same_tables(session, tl.open(path))
    assert Browser(view).keys() == tl.open(path).view().records["key"].tolist()
    assert view.selected in (None, *session.records["key"])


def test_a_newer_generation_takes_over_a_folder(tmp_path):
    (tmp_path / "session.jsonl").write_bytes(content_of("crash-v0"))
    session = tl.open(tmp_path)
    assert session.totals() == CASES["crash-v0"]["totals"]
    (tmp_path / "session.v4.jsonl").write_bytes(content_of("v4"))
    session.refresh()
    assert session.totals() == CASES["v4"]["totals"]


def test_a_new_sub_agent_is_picked_up(tmp_path):
    log = Log(4)
    with log.turn("Look around."):
        log.step(say="Done.")
    save(home(log), tmp_path)
    session = tl.open(tmp_path)
    assert len(session.agents) == 1
    with log.turn("Get help."):
        child = spawn(log, "Helper")
        log.step(delegate(log, child, "Count.", lambda child: child.step(say="Three.")))
    save(home(log), tmp_path)
    session.refresh()
    assert session.totals() == log.expected().totals
    assert session.agents["label"].tolist()[1:] == ["Helper"]


def spy(monkeypatch, owner, name):
    method = create_autospec(getattr(owner, name), side_effect=getattr(owner, name))
    monkeypatch.setattr(owner, name, method)
    return method


@pytest.mark.parametrize("compress", [False, True])
def test_an_append_costs_what_was_appended(tmp_path, monkeypatch, compress):
    monkeypatch.setattr(builder, "BLOCK_RECORDS", 50)
    write_large(path := tmp_path / "log", records=450, compress=compress)
    session = tl.open(path)
    browser = Browser(session.view(query="e"))
    before = store_of(session).loaded()
    spies = [
        spy(monkeypatch, *at)
        for at in ((DshParser, "feed"), (block.Columns, "__init__"), (search, "_row_matches"))
    ]
    line = b'{"type":"user/message","seq":9999999,"time":1,"data":{"content":"one more"}}\n'
    append(path, frames([line])[0] if compress else line)
    session.refresh()
    assert [each.call_count for each in spies] == [1, 1, 1]
    assert browser.rows()[-1]["preview"] == "one more"
    after = store_of(session).loaded()
    assert after.main.blocks[:-1] == before.main.blocks[:-1]
    assert len(before.main.blocks[-1].records) == len(after.main.blocks[-1].records) - 1
    assert len(after.main.blocks) > 5


def test_streamed_text_changes_one_row_and_no_marks(tmp_path):
    log = Log(0)
    with log.turn("Write."):
        log.step(Call("read", {}, "text"))
        log.step(say="word " * 30)
    lines = log.content().splitlines(keepends=True)
    last = max(i for i, line in enumerate(lines) if b'"text-delta"' in line or b'"text-chunks"' in line)
    (path := tmp_path / "log").write_bytes(b"".join(lines[: last + 1]))
    session = tl.open(path)
    browser = Browser(session.view())
    rows, strips = browser.rows(), browser.frame["strips"]
    append(
        path,
        b'{"type":"assistant/chunk","seq":9999,"data":{"chunk":{"type":"text-delta","index":0,"text":"more"}}}\n',
    )
    session.refresh()
    assert browser.rows() == [*rows[:-1], rows[-1] | {"preview": rows[-1]["preview"] + " more"}]
    assert (rows[-1]["status"], browser.frame["strips"]) == ("unfinished", strips)


def following_threads():
    return {thread for thread in threading.enumerate() if thread.name == "trajledger-follow"}


def test_following_survives_a_vanished_file_and_stops_with_the_view(tmp_path):
    (path := tmp_path / "log").write_bytes(b"".join(V4[:12]))
    earlier = following_threads()
    browser, expected = Browser(tl.open(path).view(follow=True)), Browser(fixture("v4").view()).keys()
    append(path, b"".join(V4[12:]))
    eventually(lambda: browser.keys() == expected)
    path.rename(tmp_path / "away")
    eventually(lambda: "does not exist" in (browser.frame["error"] or ""))
    assert browser.keys() == expected
    (tmp_path / "away").rename(path)
    eventually(lambda: browser.frame["error"] is None)
    assert len(following_threads() - earlier) == 1
    browser.view.close()
    eventually(lambda: following_threads() <= earlier)


def test_calls_on_other_threads_see_whole_revisions(tmp_path):
    lines = content_of("compaction-v0").splitlines(keepends=True)
    (path := tmp_path / "log").write_bytes(lines[0])
    session = tl.open(path)
    browser, windows = Browser(session.view()), []

    def write(line):
        append(path, line)
        session.refresh()

    with ThreadPoolExecutor(1) as writer:
        for line in lines[1:]:
            writing = writer.submit(write, line)
            windows += [browser.window(0, 500) for _ in range(3)]
            writing.result()
    by_revision = {window["revision"]: window for window in windows}
    assert all(window == by_revision[window["revision"]] for window in windows)
    assert all(len(window["rows"]) == window["total"] for window in windows)
    assert len(by_revision) > 1


def test_an_append_during_a_views_first_search_is_not_missed(tmp_path, monkeypatch):
    (path := tmp_path / "log").write_bytes(b"".join(V4))
    session, hits = tl.open(path), Search.hits

    def append_meanwhile(*arguments):
        monkeypatch.undo()
        append(path, b'{"type":"user/message","data":{"content":"needle"}}\n')
        session.refresh()
        return hits(*arguments)

    monkeypatch.setattr(Search, "hits", append_meanwhile)
    assert len(Browser(session.view(query="needle")).rows()) == 1
