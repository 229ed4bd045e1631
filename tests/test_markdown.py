"""What Markdown holds, how it reads, and how it fits its room."""

import re

from markdown_it import MarkdownIt

import trajledger as tl
from scripts.logs.writer import Attempt, Log, Tool
from tests.support import fixture, said, write_events


def test_markdown_keeps_log_text_as_text_and_says_what_it_cuts(tmp_path):
    text = "```\n<img src=x onerror=alert(1)>\r# [a](javascript:x)\n`````\x1b[2J end"
    events = (0, "user/message", said(text)), (1, "tool/call", {"name": "`<b>`|\n#", "arguments": "~~~"})
    views = [tl.open(write_events(tmp_path / "log", *events)).view(), fixture("hostile-markup").view()]
    # The first call never finished, which is a finding.
    for view, findings in zip(views, (["ul", "li"], []), strict=True):
        tags = re.findall(r"<(\w+)", MarkdownIt().render(view.to_markdown()))
        assert [tag for tag in tags if tag not in ("h1", "h2", "p", "pre", "code")] == findings
        assert {"h1", "h2", "p", "pre", "code"} <= set(tags)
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
