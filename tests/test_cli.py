"""The `trajledger` command."""

import contextlib
import json
import os
import pty
import subprocess
import sys
import termios
import zipfile
from pathlib import Path

import pytest

import trajledger as tl
from scripts.logs.large import write_large
from tests.reports import KEY, everything_in, index_of, planted
from tests.scans import name_of, step, transcript
from tests.support import CASES, FIXTURES, assert_same_tables, said, write_events
from trajledger._cli.main import main

COMMAND = Path(sys.executable).with_name("trajledger")
LOG = FIXTURES / CASES["subagents-background"]["open"]


@pytest.fixture
def run(capsys):
    def run(*arguments):
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


def test_summary(run):
    totals = CASES["subagents-background"]["totals"]
    summary = json.loads(run("summary", LOG, "--json")[1])
    assert (summary["totals"], summary["complete"], len(summary["agents"])) == (totals, True, 3)
    code, text, errors = run("summary", LOG)
    assert (code, errors) == (0, "")
    assert f"input tokens {totals['input_tokens']:,}" in " ".join(text.split())
    assert "reasoning tokens not recorded" in " ".join(text.split())


def test_a_summary_has_the_cost_and_the_worst_findings(run):
    demo, path = tl.demo(), Path(tl.__file__).with_name("_demo")
    cost, titles = demo.costs()["cost_usd"].sum(), demo.findings()["title"].tolist()
    summary, text = json.loads(run("summary", path, "--json")[1]), " ".join(run("summary", path)[1].split())
    assert (summary["cost_usd"], [each["title"] for each in summary["findings"]]) == (cost, titles)
    assert (f"estimated cost ${cost:.4f}" in text, titles[0] in text) == (True, True)


def test_a_summary_of_many_sessions(run, tmp_path):
    files = [transcript(tmp_path, n, step(n, prompt=n * 10**5, ask=f"\x1b[2J{KEY}")) for n in (1, 2)]
    for source in ([tmp_path], [tmp_path / "*.jsonl"], files):
        summary = json.loads(run("summary", *source, "--json")[1])
        assert summary["totals"] == tl.scan(tmp_path).totals()
        assert [each["session"] for each in summary["sessions"]] == [name_of(2), name_of(1)]
        assert json.loads(run("summary", *source, "--json", "--session", name_of(1))[1])[
            "session"
        ] == name_of(1)
    code, text, errors = run("summary", tmp_path)
    assert (code, errors, "\x1b" in text, KEY[:12] in text) == (0, "", False, False)
    assert "estimated cost $0.90" in " ".join(text.split())


@pytest.mark.parametrize("plain", [0, 1])
def test_a_summary_of_a_folder_reads_its_zip_files(run, tmp_path, plain):
    for number in range(2):
        log = transcript(tmp_path, number, step(number))
        if number >= plain:
            with zipfile.ZipFile(log.with_suffix(".zip"), "w") as archive:
                archive.write(log, log.name)
            log.unlink()
    assert json.loads(run("summary", tmp_path, "--json")[1])["totals"]["requests"] == 2
    assert json.loads(run("summary", tmp_path, "--json", "--session", name_of(1))[1])["session"] == name_of(1)


@pytest.mark.parametrize("has_export", [False, True])
def test_a_folder_of_one_session_has_its_findings_and_names_its_bad_files(run, tmp_path, has_export):
    log = transcript(tmp_path, 1, step(1, done=False), step(70)[1:], step(140)[1:])
    (tmp_path / "broken.jsonl").write_text("no JSON\n")
    if has_export:
        tl.open(log).to_ndjson(tmp_path / "export.ndjson")
    summary = json.loads(run("summary", tmp_path, "--json")[1])
    assert [each["kind"] for each in summary["findings"]] == ["unfinished_call"]
    assert [Path(each["file"]).name for each in summary["problems"]] == ["broken.jsonl"]


def test_a_report_takes_the_views_filters(run, tmp_path):
    session, (start, _) = planted(tmp_path / "logs")
    out = tmp_path / "report.html"
    local = start.tz_convert("Asia/Shanghai").tz_localize(None)
    filters = "--start", local, "--tz", "Asia/Shanghai", "--kinds", "user, tool", "--query", "inside"
    code, text, _ = run("report", tmp_path / "logs", "-o", out, *filters, "--title", "Mine")
    view = session.view(time_range=(start, "2030-01-01"), kinds=["user", "tool"], query="inside")
    assert (index_of(out)["records"]["key"], index_of(out)["title"]) == (view.records["key"].tolist(), "Mine")
    assert (code, "Masked 1 value" in text, "2 records" in text) == (0, True, True)
    assert KEY not in everything_in(out.read_text())
    run(
        "report", tmp_path / "logs", "-o", tmp_path / "r.md", "--state", json.dumps(view.state), "--no-redact"
    )
    assert (tmp_path / "r.md").read_text() == view.to_markdown(redact=False)


def test_an_export_opens_again(run, tmp_path):
    assert run("export", LOG, "-o", tmp_path / "out", "--no-redact")[0] == 0
    assert_same_tables(tl.open(tmp_path / "out"), tl.open(LOG))


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["summary", "nothing"], 1, "does not exist"),
        (["summary", "nothing/*.jsonl"], 1, "No file matches"),
        (["export", FIXTURES / "dsh/fork-v0", "-o", "out"], 1, "Pass --session with"),
        (["report", LOG], 2, "-o/--output"),
        (["report", LOG, "-o", "out", "--kinds", "tools"], 2, "kinds must be one of"),
        (["report", LOG, "-o", "out", "--start", "soon"], 2, "--start"),
        (["report", LOG, "-o", "out", "--end", "09:16"], 2, "--end must be a date and time"),
        (["export", LOG, "-o", "out.html"], 2, "`trajledger report`"),
        (["report", LOG, "-o", "out", "--start", "2030-01-01", "--end", "2020-01-01"], 2, "after --end"),
        (["export", LOG, "-o", "out", "--redact", "("], 2, "redact"),
        (["export", LOG, "-o", "no/folder"], 1, "cannot be written"),
        ([], 2, "COMMAND"),
    ],
)
def test_an_error_is_one_line(run, tmp_path, monkeypatch, arguments, code, cause):
    monkeypatch.chdir(tmp_path)
    got, text, errors = run(*arguments)
    assert (got, text, errors.count("\n"), list(tmp_path.iterdir())) == (code, "", 1, [])
    assert cause in errors


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_log_text_sends_no_escape_to_the_terminal(run, tmp_path, flags):
    nasty = f"标题\x1b]0;x\x07\x1b[2J\x9b31m\x08\r\u202e {KEY}"
    log = write_events(tmp_path / "a\x1b[31m", (0, "session/title", {"title": nasty}), (1, nasty, {}))
    code, text, _ = run("summary", log, *flags)
    assert (code, bool(text)) == (0, True)
    assert all(line.isprintable() for line in text.split("\n"))
    assert KEY[:12] not in text


def test_long_work_shows_progress_on_a_terminal_only(run, tmp_path):
    write_large(tmp_path / "log", records=3200)
    command = [COMMAND, "report", tmp_path / "log", "-o", tmp_path / "out.md"]
    assert run(*command[1:])[::2] == (0, "")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    assert (process.returncode, b"Exporting" in shown) == (0, True)


@pytest.mark.parametrize(
    ("command", "written"),
    [("report", "html"), ("report", "markdown"), ("export", "ndjson"), ("export", "atif")],
)
def test_a_dash_is_standard_output(run, tmp_path, monkeypatch, command, written):
    monkeypatch.chdir(tmp_path)
    code, out, err = run(command, LOG, "-o", "-", "--format", written)
    assert (code, err[:14], list(tmp_path.iterdir())) == (0, "Wrote <stdout>", [])
    run(command, LOG, "-o", "file", "--format", written)
    assert out == Path("file").read_text()


def test_atif_in_a_pipe_names_its_images_as_missing(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = run("export", FIXTURES / CASES["images"]["open"], "-o", "-", "--format", "atif")[1]
    assert ("missing_images" in out, list(tmp_path.iterdir())) == (True, [])


def test_json_on_a_terminal_holds_nothing_that_it_would_obey(run, tmp_path, monkeypatch):
    log = write_events(tmp_path / "log", (0, "tool/call", {"name": "a\x9b2J\u202e", "arguments": "{}"}))
    piped = run("export", log, "-o", "-", "--format", "atif")[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = run("export", log, "-o", "-", "--format", "atif")[1]
    assert (piped.isascii(), shown.isascii(), json.loads(shown)) == (False, True, json.loads(piped))


def test_markdown_fits_an_issue_unless_told_otherwise(run):
    command = "report", FIXTURES / CASES["huge-result"]["open"], "-o", "-", "--format", "markdown"
    small, usual, full = (
        len(run(*command, *flags)[1]) for flags in (["--max-total-chars", 3000], [], ["--full"])
    )
    assert small <= 3000 < usual <= 60_000 < full


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["report", "-o", "x.pdf"], "HTML (.html) and Markdown (.md)"),
        (["report", "-o", "x.DOCX"], "HTML (.html) and Markdown (.md)"),
        (["report", "-o", "x.md", "--format", "html"], "not what .md says"),
        (["report", "-o", "x.json"], "`trajledger export`"),
        (["export", "-o", "x.ndjson.gz"], "NDJSON (.ndjson) and ATIF (.json)"),
        (["export", "-o", "x.json"], "--format atif"),
        (["export", "-o", "x.jsonl", "--format", "atif"], "not what .jsonl says"),
    ],
)
def test_an_ending_of_another_format_is_refused(run, tmp_path, monkeypatch, arguments, advice):
    monkeypatch.chdir(tmp_path)
    code, _, err = run(*arguments, LOG)
    assert (code, advice in err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("export", "name"),
    [("to_html", "x.pdf"), ("to_html", "x.md"), ("to_ndjson", "x.csv"), ("to_atif", "x.html")],
)
def test_python_refuses_such_an_ending_too(tmp_path, export, name):
    with pytest.raises(tl.TrajledgerError, match="The formats are"):
        getattr(tl.open(LOG), export)(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [["export"], ["report", "--format", "markdown"]])
def test_home_folders_and_addresses_are_masked_on_request(run, tmp_path, command):
    log = write_events(
        tmp_path / "log", (0, "user/message", said("Send /home/walrus/a.txt to otter@teashop.org"))
    )
    shown = {
        flag: [name for name in ("walrus", "otter") if name in run(*command, log, "-o", "-", flag)[1]]
        for flag in ("--mask-home", "--mask-emails", "--no-redact")
    }
    assert shown == {
        "--mask-home": ["otter"],
        "--mask-emails": ["walrus"],
        "--no-redact": ["walrus", "otter"],
    }
    assert run(*command, log, "-o", "-", "--no-redact", "--mask-home")[0] == 2
