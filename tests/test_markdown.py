"""What Markdown holds, how it reads, and how it fits its room."""

import re

import pytest
from markdown_it import MarkdownIt

import trajledger as tl
from scripts.logs.shapes import write_shape
from scripts.logs.writer import Attempt, Log, Tool
from tests.claude_code import read, reply, result, use, user
from tests.reports import KEY
from tests.support import fixture, said, write_events
from trajledger._export.excerpt import Excerpt


def test_markdown_keeps_log_text_as_text_and_says_what_it_cuts(tmp_path):
    text = "```\n<img src=x onerror=alert(1)>\r# [a](javascript:x)\n`````\x1b[2J end"
    events = (0, "user/message", said(text)), (1, "tool/call", {"name": "`<b>`|\n#", "arguments": "~~~"})
    views = [tl.open(write_events(tmp_path / "log", *events)).view(), fixture("hostile-markup").view()]
    # The first call never finished, which is a finding.
    for view, findings in zip(views, (["ul", "li"], []), strict=True):
        tags = re.findall(r"<(\w+)", MarkdownIt().render(view.to_markdown()))
        assert [
            tag for tag in tags if tag not in ("h1", "h2", "p", "pre", "code", "strong", "em")
        ] == findings
        assert {"h1", "h2", "p", "code"} <= set(tags)
        # Only the first has a text of several lines.
        assert ("pre" in tags) == (view is views[0])
        assert "\x1b" not in view.to_markdown()
    assert f"{len(text) - 9} more characters are left out" in views[0].to_markdown(max_chars=9)


def test_markdown_names_failed_attempts_and_tool_changes(tmp_path):
    log = Log(4)
    with log.turn("One."):
        log.step(say="Done.", retries=[Attempt("SERVER", "upstream is down", 500)])
    log.configure(tools=[*log.tools, Tool("newtool", "Does it.", {})])
    with log.turn("Two."):
        log.step(say="Done.")
    (tmp_path / "log").write_bytes(log.content())
    text = tl.open(tmp_path / "log").view().to_markdown()
    assert "Attempt 1 failed: `SERVER: upstream is down`" in text
    assert "Tools added: `newtool`" in text


def call(tmp_path, name, output="ok", **arguments):
    lines = user("u", 0), reply("a", 1, use("c", name, **arguments)), result("r", 2, "c", output)
    return read(tmp_path, *lines).view().to_markdown()


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ({"command": 'echo "a"\nls', "workdir": "a"}, '`workdir=a`:\n```sh\necho "a"\nls\n```'),
        ({"command": ["bash", "-lc", "make test"]}, "```sh\nmake test\n```"),
        ({"cmd": ["grep", "a b"]}, "```sh\ngrep 'a b'\n```"),
        ({"file_path": "a.py", "old_string": "x\ny", "new_string": "x\nz"}, "```diff\n x\n-y\n+z\n```"),
        ({"command": "view", "path": "a.py"}, "`command: view` · `path: a.py`"),
        (
            {"todos": [{"do": 'a "b"\nc', "done": False}]},
            'todos:\n  - do:\n      a "b"\n      c\n    done: false',
        ),
    ],
)
def test_arguments_read_as_text(tmp_path, arguments, shown):
    assert shown in call(tmp_path, "Any", **arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "shown"),
    [
        ("edit", {"path": "a", "edits": [{"oldText": "a", "newText": "b"}] * 2}, "-a\n+b\n@@ @@\n-a\n+b\n"),
        ("Write", {"file_path": "a.py", "content": 'say("é")\nend'}, '+say("é")\n+end\n```'),
        (
            "apply_patch",
            {"input": "*** Begin Patch\n*** Add File: a\n+b"},
            "**Tool `apply_patch`** `a new +1`",
        ),
        ("TodoWrite", {"todos": [{"content": "Pick", "status": "completed"}, "Dry"]}, "[x] Pick\n[ ] Dry"),
    ],
)
def test_a_call_is_shown_as_what_it_is_about(tmp_path, name, arguments, shown):
    assert shown in call(tmp_path, name, **arguments)


def test_a_result_in_json_loses_its_escapes(tmp_path):
    assert 'out:\n  a\n  "b"\ncode: 0' in call(tmp_path, "Any", '{"out": "a\\n\\"b\\"", "code": 0}')


def test_long_payloads_lose_their_middle_before_any_record_goes(tmp_path):
    output = "\n".join(["first line", *[f"line {i}" for i in range(30_000)], "last line"])
    text = call(tmp_path, "Bash", output, command="make")
    assert 59_000 < len(text) <= 60_000
    start, count, end = re.search(r"(first line.*)\n\[… ([\d,]+) .*? …\]\n(.*last line)", text, re.S).groups()
    assert len(start) + int(count.replace(",", "")) + len(end) == len(output)
    assert "**Cut to fit 60,000 characters** · 1 long text shortened." in text
    assert output in tl.open(tmp_path / "s.jsonl").view().to_markdown(max_total_chars=None)


def test_a_cut_never_shows_part_of_a_secret(tmp_path):
    text = call(tmp_path, "Bash", f"{KEY}," * 20_000, command="env")
    assert "characters left out" in text
    assert KEY[:10] not in text
    assert KEY[-8:] not in text


def test_prompts_failures_and_the_outcome_are_the_last_to_go(tmp_path):
    lines = []
    for i in range(600):
        lines += [user(f"u{i}", i, f"Task {i}.")] * (i % 60 == 0)
        lines += [reply(f"a{i}", i, use(f"c{i}", command=f"make {i}"))]
        lines += [result(f"r{i}", i, f"c{i}", f"Outcome {i}. " + "x " * 200, failed=i % 50 == 25)]
    view = read(tmp_path, *lines, reply("z", 601, "All is well.")).view()
    text = view.to_markdown()
    assert 58_000 < len(text) <= 60_000
    wanted = [f"Task {i}." for i in range(0, 600, 60)] + [f"Outcome {i}." for i in range(25, 600, 50)]
    assert [each for each in [*wanted, "All is well."] if each not in text] == []
    said, *gaps = (int(n.replace(",", "")) for n in re.findall(r"([\d,]+) records? left out", text))
    assert said == sum(gaps) == sum(key not in text for key in "`" + view.records["key"] + "`")


@pytest.mark.parametrize("room", [2_000, 5_000, 60_000])
def test_everything_around_the_records_fits_too(room):
    long = "```\n<b>word</b> " * 9_000
    text = tl.demo().view(agent="all").to_markdown(title=long, note=long, max_total_chars=room)
    assert 0.7 * room < len(text) <= room
    assert "<b>" not in MarkdownIt().render(text)


def test_only_records_that_may_fit_are_read(tmp_path, monkeypatch):
    view, read_keys, item = tl.open(write_shape("dsh", "turns", 500, tmp_path)).view(), [], Excerpt.item
    monkeypatch.setattr(Excerpt, "item", lambda self, found: read_keys.append(found) or item(self, found))
    assert len(view.to_markdown(max_total_chars=5_000)) <= 5_000
    assert len(read_keys) < 150


@pytest.mark.parametrize("room", [0, 1_999, "all", 1e5])
def test_a_room_that_is_no_size_is_refused(room):
    with pytest.raises(tl.TrajledgerError, match="max_total_chars must be"):
        tl.demo().view().to_markdown(max_total_chars=room)
