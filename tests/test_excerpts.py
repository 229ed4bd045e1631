"""An excerpt holds no file that the user did not see, and its title quotes nothing left out."""

import json

import pytest

import trajledger as tl
from tests.claude_code import read, reply, result, use, user
from tests.reports import KEY, everything_in, index_of

BEFORE = (
    "# walrus\n"
    + "".join(f"line {i}\n" for i in range(40))
    + "RATE = 3\nnearby\n"
    + "pass\n" * 9
    + "# walrus\n"
)
AFTER = BEFORE.replace("RATE = 3", "RATE = 4")
PATCH = [{"lines": ["-RATE = 3", "+RATE = 4", " nearby"]}]
COPIES = [
    {"originalFile": BEFORE, "structuredPatch": PATCH},
    {"originalFileContents": BEFORE, "structuredPatch": PATCH},
    {"file": {"base64": "walrus"}, "structuredPatch": PATCH},
    {"original_file": BEFORE, "updated_file": AFTER},
    {"diffs": [{"oldText": BEFORE, "newText": AFTER}]},
    {"filediff": {"before": BEFORE, "after": AFTER}},
    {"old_content": BEFORE, "new_content": AFTER},
    {"resultDisplay": {"originalContent": BEFORE, "newContent": AFTER}},
]


def edited(folder, copy):
    edit = use("c", "Edit", file_path="a.py", old_string="3", new_string="4")
    return read(
        folder, user("u", 0), reply("a", 1, edit), result("r", 2, "c", toolUseResult=copy), reply("z", 3)
    )


def report(session, folder, **options):
    return everything_in(session.to_html(folder / "r.html", **options).path.read_text())


@pytest.mark.parametrize("copy", COPIES)
def test_a_report_keeps_an_edit_and_the_lines_around_it(tmp_path, copy):
    session = edited(tmp_path, copy)
    for each in (session, tl.open(session.to_ndjson(tmp_path / "out"))):
        text = report(each, tmp_path, include_inputs=True)
        assert ("walrus" in text, "RATE = 4" in text, "nearby" in text) == (False, True, True)
        assert "walrus" in str(each.detail("main/call/c")["raw"])
    assert "walrus" not in session.to_atif(tmp_path / "out.json").path.read_text()
    assert "walrus" in report(session, tmp_path, include_raw=True)


def test_a_copy_that_a_converter_carried_into_atif_goes_too(tmp_path):
    done = {
        "source_call_id": "c",
        "content": f"Updated.\n\n[metadata] {json.dumps(COPIES[0])}",
        "extra": {"tool_result_metadata": {"tool_use_result": COPIES[0]}},
    }
    call = {"tool_call_id": "c", "function_name": "Edit", "arguments": {}}
    step = {"source": "agent", "message": "", "metrics": {"prompt_tokens": 1}}
    steps = [
        step | {"step_id": 1, "tool_calls": [call], "observation": {"results": [done]}},
        step | {"step_id": 2},
    ]
    document = {"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {"name": "a"}, "steps": steps}
    (tmp_path / "t.json").write_text(json.dumps(document))
    session = tl.open(tmp_path / "t.json")
    atif = session.to_atif(tmp_path / "out.json").path.read_text()
    for text in (report(session, tmp_path, include_inputs=True), session.view().to_markdown(), atif):
        assert ("walrus" in text, "RATE = 4" in text) == (False, True)


@pytest.mark.parametrize(
    ("filters", "subject"),
    [
        ({"kinds": ["tool"]}, "2 tool calls: Bash, Read"),
        ({"kinds": ["assistant"]}, "2 records"),
        ({"failures_only": True}, "1 failure: Bash"),
        ({"query": "make"}, '1 record with "make"'),
        ({"kinds": ["user"]}, "Deploy with [REDACTED]"),
    ],
)
def test_a_slice_is_named_after_what_it_holds(tmp_path, filters, subject):
    session = read(
        tmp_path,
        user("u", 0, f"Deploy with {KEY}"),
        reply("a", 1, use("c", command="make"), use("d", "Read")),
        result("r", 2, "c", failed=True),
        result("s", 3, "d"),
        reply("z", 4),
    )
    title = index_of(session.view(**filters).to_html(tmp_path / "r.html").path)["title"]
    assert title == f"{subject} · {session.records['start'].min():%Y-%m-%d %H:%M} UTC"
