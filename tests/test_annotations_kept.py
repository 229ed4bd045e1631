"""No annotation is lost, and none shows on another session."""

import errno
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import sys

import platformdirs
import pytest

import trajledger as tl
from scripts.logs.writer import Log, home, save
from tests.every_format import ALL_CASES, FORMATS, ONE_OF_EACH, names_of, opened, plain
from tests.support import FIXTURES, paged, store_of
from trajledger._store.annotations import file as annotation_file
from trajledger._store.annotations import identity

CHAT = FIXTURES / "chat/anthropic.jsonl"
SINGLE_FILES = [*ONE_OF_EACH, str(next(FIXTURES.glob("cursor/**/5b1f*.jsonl")).relative_to(FIXTURES))]
WRITER = """
import os, sys, trajledger as tl
session = tl.open(sys.argv[1])
for number in range(30):
    session.annotate("main/0", note="x" * 10_000, author=f"{sys.argv[2]}{number}")
os._exit(9)
"""


def labels(session):
    return list(session.annotations["label"])


def talk(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def trial(path, *texts, task="task"):
    steps = [
        {"step_id": at + 1, "source": ("user", "agent")[at % 2], "message": text}
        for at, text in enumerate(texts)
    ]
    about = {"schema_version": "ATIF-v1.6", "session_id": task, "agent": {"name": "a", "version": "1"}}
    path.write_text(json.dumps(about | {"steps": steps}))
    return tl.open(path)


def first_in(log):
    """A trace is a session of its own until its name is written."""
    try:
        return tl.open(log)
    except tl.TrajledgerError:
        return tl.open(log, session=tl.scan(log).sessions.sort_values("start")["session"].iloc[0])


@pytest.fixture
def team(tmp_path):
    return tmp_path / "team/review.jsonl"


def test_they_are_in_the_data_folder_and_outlive_the_cache(tmp_path):
    log = shutil.copy(CHAT, tmp_path)
    tl.scan(log).open("anthropic.jsonl").annotate("main/0", "kept")
    shutil.rmtree(platformdirs.user_cache_dir("trajledger", appauthor=False))
    assert labels(tl.open(log)) == ["kept"]
    assert os.listdir(tmp_path) == ["anthropic.jsonl"]  # noqa: PTH208
    stored = (platformdirs.user_data_path("trajledger", appauthor=False) / "annotations.jsonl").read_text()
    assert "kept" in stored
    assert tmp_path.name not in stored


def test_two_processes_write_at_once_and_die_without_warning():
    session = tl.open(CHAT)
    assert session.annotations.empty
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, CHAT, name]) for name in "ab"]
    assert [each.wait() for each in writers] == [9, 9]
    assert session.annotations["author"].nunique() == 60
    assert session.problems.empty


def test_a_full_disk_raises_and_leaves_the_file_as_it_was(team, monkeypatch):
    class Full(annotation_file.FileIO):
        room = 40

        def write(self, data):
            if not self.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            room, self.room = self.room, 0
            return super().write(data[:room])

    session = tl.open(CHAT, annotations=team)
    session.annotate("main/0", "before")
    before = team.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(annotation_file, "FileIO", Full)
        with pytest.raises(tl.TrajledgerError, match=r"not saved.*No space left"):
            session.annotate("main/0", "lost")
    assert (team.read_bytes(), labels(session)) == (before, ["before"])
    session.annotate("main/0", "after")
    assert labels(session) == ["after"]


def test_torn_damaged_and_later_lines_are_reported_and_kept(team):
    session = tl.open(CHAT, annotations=team)
    session.annotate("main/0", "a")
    line = team.read_bytes()
    before = line + b"\xff\xfe\n" + line.replace(b'"version":1', b'"version":2') + line[:60]
    team.write_bytes(before)
    session.annotate("main/reply/1", "b")
    assert team.read_bytes().startswith(before)
    for holder in (session, tl.scan(CHAT, annotations=team)):
        with pytest.warns(UserWarning, match="annotations may be missing"):
            assert labels(holder) == ["a", "b"]
        assert list(holder.problems["position"]) == [2, 3, 4]
        assert "version 2" in holder.problems["cause"][1]


def test_branches_merge_in_any_order_and_keep_both_edits(team):
    session = tl.open(CHAT, annotations=team)
    session.annotate(["main/0", "main/reply/1"], "base")
    base, sides = team.read_bytes(), []
    for name in ("ours", "theirs"):
        team.write_bytes(base)
        session.annotate("main/0", note=name)
        session.annotate("main/reply/1", None, None)
        sides.append(team.read_bytes().removeprefix(base))
    merged = base + b"<<<<<<< HEAD\n%b||||||| base\n=======\n%b>>>>>>> other\n" % tuple(sides)
    lines = (merged + base).splitlines()
    for seed in range(5):
        random.Random(seed).shuffle(lines)
        team.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
        assert list(tl.open(CHAT, annotations=team).annotations["note"]) == ["ours", "theirs"]
    session.annotate("main/0", "joined")
    assert list(session.annotations["note"]) == ["ours\n\ntheirs"]
    assert session.problems.empty


def test_a_log_is_never_written_to_and_no_export_replaces_the_annotations(tmp_path, team):
    log = shutil.copy(CHAT, tmp_path)
    with pytest.raises(tl.TrajledgerError, match="is a session's log"):
        tl.open(log, annotations=log).annotate("main/0", "a")
    assert (tmp_path / CHAT.name).read_bytes() == CHAT.read_bytes()
    tl.open(log, annotations=team).annotate("main/0", "a")
    with pytest.raises(tl.TrajledgerError, match="holds annotations"):
        tl.open(log).to_ndjson(team)


@pytest.mark.parametrize("name", SINGLE_FILES)
def test_they_follow_a_log_that_is_moved_renamed_and_compressed(name, tmp_path):
    session, moved = tl.open(FIXTURES / name), tmp_path / "another name.gz"
    session.annotate(label="whole")
    session.annotate(session.records.query("agent == 'main'")["key"].iloc[-1], "last")
    moved.write_bytes(gzip.compress(data := plain(FIXTURES / name)))
    for holder in (tl.open(moved), tl.open(data), tl.scan(moved)):
        assert labels(holder) == ["whole", "last"]
        assert holder.annotations["found"].all()


@pytest.mark.parametrize("name", [each for each in SINGLE_FILES if each.endswith(".jsonl")])
def test_they_follow_a_log_that_grows_from_any_line(name, tmp_path):
    lines, log, want = plain(FIXTURES / name).splitlines(keepends=True), tmp_path / "log.jsonl", []
    for count in range(1, len(lines) + 1):
        log.write_bytes(b"".join(lines[:count]))
        session = first_in(log)
        keys = list(session.records.query("kind != 'event'")["key"])
        session.annotate(keys[-1] if keys else None, str(count), author=str(count))
        want.append(str(count))
    for table in (tl.open(log).annotations, tl.scan(log).annotations):
        assert sorted(table.query("found")["label"]) == sorted(want)


def test_they_follow_a_trace_that_is_named_by_its_last_span(tmp_path):
    named = plain(FIXTURES / "otlp/span-events.jsonl")
    (log := tmp_path / "a.jsonl").write_bytes(re.sub(rb"conversation\.id|session\.id", b"other", named))
    (early := first_in(log)).annotate(early.requests["key"][0], "early")
    log.write_bytes(named)
    assert tl.open(log).metadata["id"] != early.metadata["id"]
    moved = log.rename(tmp_path / "b.jsonl")
    for table in (tl.open(moved).annotations, tl.scan(moved).annotations):
        assert list(table.query("found")["label"]) == ["early"]


@pytest.mark.parametrize("folder", FORMATS)
def test_frozen_ones_are_found_by_a_release_that_reads_other_texts(folder, monkeypatch):
    def found():
        case, frozen = ALL_CASES[names_of(folder)[0]], FIXTURES / "annotations/every-format-v1.jsonl"
        table = tl.open(FIXTURES / case["open"], session=case.get("session"), annotations=frozen).annotations
        return list(table.query("found")["label"])

    assert found() == [folder] * 2
    read = identity.Digests._read
    monkeypatch.setattr(identity.Digests, "_read", lambda *args: (f"> {read(*args)[0]}", read(*args)[1]))
    assert found() == [folder] * 2


@pytest.mark.parametrize("name", [*ONE_OF_EACH[:3], "gemini-cli/lists.jsonl"])
def test_they_follow_an_agents_log_from_which_words_were_struck(name, tmp_path):
    (log := tmp_path / "log.jsonl").write_bytes(data := plain(FIXTURES / name))
    session = tl.open(log)
    said = session.records.query("kind in ('user', 'assistant') and agent == 'main'")
    session.annotate(label="whole")
    session.annotate(said["key"].iloc[0], "first")
    word = said["preview"].iloc[-1].encode()
    assert word in data
    log.write_bytes(data.replace(word, b"[struck]"))
    struck = tl.open(log)
    assert list(struck.annotations.query("found")["label"]) == ["whole", "first"]


def test_no_fixture_shows_the_notes_of_one_with_another_id():
    sessions = [opened(name) for folder in FORMATS for name in names_of(folder)[:6]]
    for number, session in enumerate(sessions):
        session.annotate(label=session.metadata["id"], author=str(number))
    for session in sessions:
        assert set(labels(session)) == {session.metadata["id"]}
    runs = tl.scan([FIXTURES / ALL_CASES[names_of(folder)[0]]["open"] for folder in FORMATS])
    assert runs.annotations["session"].nunique() >= len(FORMATS)


@pytest.mark.parametrize("task", ["task", "c61d22de-5f6c-4958-a7f6-5e9707bd3466"])
def test_trials_that_share_an_id_or_a_name_keep_their_own(task, tmp_path):
    long = "The same start. " * 50
    endings = [(), ("a",), ("ab",), ("c", "and", "d", "and", "e"), ("c", "and", "other", "and", "e")]
    texts = [(long + "Go.", *each) for each in endings] + [(long + "Stop.", "a")]
    kinds = (
        lambda at: trial(tmp_path / f"{at}.json", *texts[at], task=task),
        lambda at: tl.open(talk(*texts[at])),
    )
    for made in kinds:
        for at in range(len(texts)):
            made(at).annotate(label=str(at), author=str(at))
        assert [labels(made(at)) for at in range(len(texts))] == [[str(at)] for at in range(len(texts))]
    runs = tl.scan(tmp_path)
    paths = runs.annotations.merge(runs.sessions, on="session")
    assert len(paths) > 2
    assert all(row.path.endswith(f"{row.label}.json") for row in paths.itertuples())


def test_logs_that_share_a_random_id_and_a_start_keep_their_own(tmp_path):
    for word in ("one", "two"):
        log = Log(4)
        with log.turn("Go."):
            log.step(say=word)
        save(home(log), tmp_path / word)
        tl.open(tmp_path / word).annotate(label=word, author=word)
    assert [labels(tl.open(tmp_path / word)) for word in ("one", "two")] == [["one"], ["two"]]


def test_they_follow_a_log_to_a_later_version_in_its_folder(tmp_path):
    old, new = (opened(f"dsh/v{version}") for version in (1, 2))
    (folder := tmp_path / old.metadata["id"]).mkdir()
    files = [each._whole.snapshot().main.file for each in (old, new)]
    shutil.copy(files[0], folder)
    tl.open(folder).annotate(label="whole")
    shutil.copy(files[1], folder)
    assert list(tl.open(folder).records["key"]) != list(old.records["key"])
    assert labels(tl.open(folder)) == ["whole"]


def test_runs_that_differ_only_in_a_call_keep_their_own():
    def run(count):
        calls = [{"id": str(at), "function": {"name": "ls", "arguments": "{}"}} for at in range(count)]
        results = [{"type": "tool_result", "tool_use_id": str(at), "content": "a"} for at in range(count)]
        asked, *replies = talk("Go.", "Looking.", results, "Done.")
        return tl.open([asked, replies[0] | {"tool_calls": calls}, *replies[1:]])

    for count in (1, 2):
        run(count).annotate(label=str(count), author=str(count))
    assert [labels(run(count)) for count in (1, 2)] == [["1"], ["2"]]


def test_runs_that_differ_only_in_the_times_of_replies_keep_their_own():
    def run(day):
        messages = talk("Go.", "Looking.", "On.", "Done.")
        messages[1]["timestamp"] = f"2026-10-0{day}T09:00:00Z"
        return tl.open(messages)

    run(1).annotate(label="first")
    assert [labels(run(day)) for day in (1, 2)] == [["first"], []]


def test_evaluations_that_differ_only_in_their_times_keep_their_own():
    case = ALL_CASES["inspect/nested"]
    first = plain(FIXTURES / "inspect/nested.json")
    second = first.replace(b"2026-", b"2027-")
    tl.open(first, session=case.get("session")).annotate(label="first")
    assert [labels(tl.open(each, session=case.get("session"))) for each in (first, second)] == [["first"], []]


def test_a_list_in_memory_may_go_on_and_a_row_that_begins_another_is_not_it(tmp_path):
    short, long = talk("Hello", "Hi"), talk("Hello", "Hi", "More", "Yes")
    tl.open(short).annotate("main/0", "memory")
    assert labels(tl.open(long)) == ["memory"]
    rows = tmp_path / "rows.jsonl"
    rows.write_text("".join(json.dumps({"messages": each}) + "\n" for each in (short, long)))
    tl.open(rows, session="0", annotations=tmp_path / "a").annotate("main/0", "row")
    assert labels(tl.open(rows, session="1", annotations=tmp_path / "a")) == []


def test_one_whose_record_is_gone_is_listed_as_such_and_can_be_removed(tmp_path):
    lines = plain(FIXTURES / ONE_OF_EACH[0]).splitlines(keepends=True)
    (log := tmp_path / "log.jsonl").write_bytes(b"".join(lines))
    session = tl.open(log)
    session.annotate(session.records["key"].iloc[-1], "last")
    session.annotate(session.records["key"][0], "first")
    log.write_bytes(b"".join(lines[:4]))
    session.refresh()
    assert session.annotations[["label", "found"]].to_numpy().tolist() == [["first", True], ["last", False]]
    session.annotate(session.annotations.query("~found"), None, None)
    assert labels(session) == ["first"]


def test_a_slice_shows_the_notes_of_its_records():
    session, lines = tl.open(FIXTURES / ONE_OF_EACH[0]), plain(FIXTURES / ONE_OF_EACH[0]).splitlines(True)
    key = session.records.query("kind == 'user'")["key"].iloc[1]
    session.annotate(key, "middle")
    own = next(line for line in lines if f'"uuid":"{key[5:]}"'.encode() in line)
    assert labels(tl.open(own)) == ["middle"]


def test_another_trial_in_the_same_file_gets_no_note_on_its_records(tmp_path):
    trial(tmp_path / "t.json", "Go.", "One way").annotate(["main/1", "main/2"], "old")
    assert list(trial(tmp_path / "t.json", "Go.", "Another").annotations["found"]) == [False, False]
    assert trial(tmp_path / "t.json", "Another task", "One way").annotations.empty


@pytest.mark.parametrize("name", [*ONE_OF_EACH[:4], "gemini-cli/lists.jsonl", "qwen-code/fork.jsonl"])
def test_the_last_page_shows_its_own_without_loading_the_rest(name):
    session = tl.open(FIXTURES / name)
    session.annotate(key := session.records.query("kind != 'event'")["key"].iloc[-1], "last")
    snapshot = store_of(paged(FIXTURES / name, 2000)).loaded()
    assert not snapshot.whole
    assert [each.keys for each in snapshot.annotations.placed(snapshot)] == [[key]]


def test_the_frozen_file_of_version_1_opens_whole():
    frozen = FIXTURES / "annotations/v1.jsonl"
    for name, want in json.loads(frozen.with_name("expected.json").read_text(encoding="utf-8")).items():
        table = tl.open(FIXTURES / ALL_CASES[name]["open"], annotations=frozen).annotations
        assert json.loads(table.to_json(orient="records", date_format="iso")) == want
