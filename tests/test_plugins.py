"""Readers from other packages, installed as pip would leave them."""

import gc
import gzip
import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

import trajledger as tl
from tests.support import FIXTURES
from trajledger._readers import built_in
from trajledger._readers.entry_points import declared_readers
from trajledger._readers.plugins import installed_readers
from trajledger._store.cache import database

PAGE = (Path(__file__).parent.parent / "docs/readers.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, flags=re.DOTALL))
MATCHES_ALL = "name = 'Faulty'\nmatches = lambda head: True\n"


def forget_plugins():
    for cached in (declared_readers, installed_readers, database._release):
        cached.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    site, modules = tmp_path / "site", []

    def install(source, declaration='[project.entry-points."trajledger.readers"]\nfaulty = "faulty_reader"'):
        ((group, entries),) = tomllib.loads(declaration)["project"]["entry-points"].items()
        ((name, module),) = entries.items()
        (info := site / f"{module}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}\n")
        (site / f"{module}.py").write_text(source, encoding="utf-8")
        modules.append(module)
        monkeypatch.syspath_prepend(site)
        forget_plugins()

    yield install
    forget_plugins()
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def notes(install, tmp_path):
    install(EXAMPLE["python"], EXAMPLE["toml"])
    (path := tmp_path / "logs/notes.log").parent.mkdir()
    path.write_text(EXAMPLE["json"], encoding="utf-8")
    return path


def test_a_package_with_broken_entry_points_stops_no_scan(install, tmp_path, caplog):
    install(MATCHES_ALL)
    next(tmp_path.rglob("entry_points.txt")).write_text("[console_scripts]\nno sign here\n")
    assert tl.scan(FIXTURES / "claude-code/story").totals()["requests"] == 16
    assert "The installed readers cannot be listed" in caplog.text


def test_the_documented_example_reads_its_log(notes, tmp_path):
    session = tl.open(notes)
    assert session.requests[["input_tokens", "output_tokens"]].to_numpy().tolist() == [[120, 8]]
    assert session.records.query("kind != 'event'")["preview"].tolist() == [
        "How warm is Oslo?",
        "It is 9 °C.",
    ]
    assert session.problems.empty
    assert [m.text for m in session.model_input(session.requests["key"][0]).messages] == ["How warm is Oslo?"]
    assert tl.open(session.to_ndjson(tmp_path / "export")).totals() == session.totals()


def test_its_logs_are_found_in_a_folder_and_in_any_disguise(notes):
    want = tl.open(notes).totals()
    disguised = b"\xef\xbb\xbf\r\n" + notes.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip()
    notes.with_name("other").write_bytes(gzip.compress(disguised))
    assert tl.open(notes.parent, session="other").totals() == want
    assert tl.open(notes.parent, session="notes.log").totals() == want
    with pytest.raises(tl.TrajledgerError, match="holds no session 'third'"):
        tl.open(notes, session="third")


def test_a_refresh_reads_the_file_again(notes):
    session = tl.open(notes)
    assert session.totals()["requests"] == 1
    notes.write_text(EXAMPLE["json"] + EXAMPLE["json"].splitlines()[-1], encoding="utf-8")
    session.refresh()
    assert session.totals()["input_tokens"] == 240


def test_a_reader_gets_every_line_without_its_end(install, tmp_path):
    install(
        MATCHES_ALL + "read = lambda lines: {'schema_version': 'ATIF-v1.7', "
        "'steps': [{'source': 'user', 'message': repr(list(lines))}]}"
    )
    (tmp_path / "log").write_bytes(b"\xef\xbb\xbfa\r\n\r\n\xff b")
    assert tl.open(tmp_path / "log").turns["prompt"][0] == r"[b'a', b'', b'\xff b']"


@pytest.mark.parametrize(
    "odd",
    [
        "{'message': 'cut \\ud83d'}",
        "{'tool_calls': ({'function_name': 'f', 'arguments': {1: (2, float('nan'))}},)}",
        "{'metrics': {'prompt_tokens': 7, 'logprobs': [0.5]}}",
        "{'extra': __import__('json').loads('[' * 300 + ']' * 300)}",
    ],
    ids=range(4),
)
def test_a_document_in_memory_is_read_as_its_file_would_be(odd, install, tmp_path):
    steps = f"'steps': [{{'source': 'user', 'message': 'Go.'}}, {{'source': 'agent'}} | {odd}]"
    source = f"{{'schema_version': 'ATIF-v1.7', {steps}, 'subagent_trajectories': [{{{steps}}}]}}"
    install(f"{MATCHES_ALL}read = lambda lines: {source}")
    (tmp_path / "log").write_text("text")
    session = tl.open(tmp_path / "log")
    (tmp_path / "file").write_text(json.dumps(sys.modules["faulty_reader"].read(())))
    want = tl.open(tmp_path / "file")
    assert session.records.equals(want.records)
    assert session.problems["cause"].equals(want.problems["cause"])
    assert [session.detail(key) for key in want.records["key"]] == list(map(want.detail, want.records["key"]))


def test_a_document_that_holds_itself_is_refused(install, tmp_path):
    document = "document = {'schema_version': 'ATIF-v1.7'}\ndocument['steps'] = [document] * 100"
    install(f"{MATCHES_ALL}{document}\nread = lambda lines: document")
    (tmp_path / "log").write_text("text")
    with pytest.raises(tl.TrajledgerError, match="Circular reference"):
        tl.open(tmp_path / "log")


@pytest.mark.parametrize("was_on", [True, False])
def test_a_failed_reading_leaves_the_garbage_collector_as_it_was(was_on, install, tmp_path, request):
    install(f"{MATCHES_ALL}read = lambda lines: 1 / 0")
    (tmp_path / "log").write_text("text")
    request.addfinalizer(gc.enable)
    (gc.enable if was_on else gc.disable)()
    with pytest.raises(tl.TrajledgerError):
        tl.open(tmp_path / "log")
    assert gc.isenabled() is was_on


def test_a_built_in_format_comes_first_and_imports_no_plugin(install):
    install(MATCHES_ALL + "read = lambda lines: 1 / 0")
    assert tl.open(Path(__file__).parent.parent / "fixtures/dsh/v0/session.jsonl").totals()["requests"] == 5
    assert "faulty_reader" not in sys.modules


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (MATCHES_ALL, "no attribute 'read'"),
        ("name = 5\nmatches = read = print", "needs a name"),
    ],
)
def test_a_plugin_that_fails_to_load_is_named_and_spares_the_others(source, cause, install, notes, caplog):
    install(source)
    assert tl.open(notes).totals()["requests"] == 1
    assert re.search(f"faulty .*failed to load: .*{cause}", caplog.text)
    notes.write_text("something else")
    with pytest.raises(
        tl.TrajledgerError, match=rf"faulty \(failed to load: .*{cause}.*\), notes, chat messages\."
    ):
        tl.open(notes)


def test_a_plugin_that_raises_in_matches_is_named_once_and_spares_the_others(install, notes, caplog):
    install("name = 'Faulty'\nmatches = lambda head: (head.clear(), 1 / 0)\nread = print")
    assert tl.open(notes.parent).totals()["requests"] == 1
    (message,) = caplog.messages
    assert re.match(r"The reader Faulty failed to look at .*notes\.log: ZeroDivisionError", message)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("__import__('sys').exit()", "SystemExit"),
        ("None", "must return an ATIF v1 document"),
        ("{'schema_version': 'ATIF-v1.7'}", "must return an ATIF v1 document"),
        ("{'schema_version': 'ATIF-v1.7', 'steps': [object()]}", "not JSON serializable"),
    ],
)
def test_a_plugin_that_fails_to_read_is_named(result, cause, install, tmp_path):
    install(f"{MATCHES_ALL}read = lambda lines: {result}")
    (tmp_path / "log").write_text("text")
    with pytest.raises(tl.TrajledgerError, match=f"The reader Faulty failed to read .*log: .*{cause}"):
        tl.open(tmp_path / "log")


def test_the_documented_built_in_reader_works(tmp_path, monkeypatch):
    module = type(sys)("trajledger._readers.notes")
    module.__package__ = "trajledger._readers"
    exec(re.search(r"```python\n(.*?)```", PAGE, flags=re.DOTALL)[1], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(built_in._CLASSES, "notes", "notes:NotesReader")
    (tmp_path / "notes.log").write_text(EXAMPLE["json"], encoding="utf-8")
    session = tl.open(tmp_path / "notes.log")
    assert session.requests[["input_tokens", "duration_ms"]].to_numpy().tolist() == [[120, 2000]]
    assert session.model_input(session.requests["key"][0]).messages[0].text == "How warm is Oslo?"
