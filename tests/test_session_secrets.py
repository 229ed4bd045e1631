"""A value that a session gives away anywhere is masked everywhere: in exports, tables, charts and scans."""

import base64
import gc
import json
import pickle
import weakref
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import pandas as pd
import pytest

import trajledger as tl
from scripts.credentials import made_up
from scripts.logs.large import write_large
from scripts.logs.writer import Attempt, Call, Log, delegate, home, save, spawn
from tests import claude_code as cc
from tests.every_format import every_story, opened
from tests.reports import everything_in
from tests.support import Browser, paged, store_of
from trajledger._export import secret_search
from trajledger._export.redaction import Redactor

SECRET, MASK = made_up("session"), "[REDACTED]"


def session_of(folder, *turns, name="s"):
    """Each turn is a prompt, and then replies and (command, output) pairs."""
    lines = []
    for prompt, *steps in turns:
        lines.append(cc.user(f"{name}u{len(lines)}", len(lines), prompt))
        for step in steps:
            at, call = len(lines), f"{name}c{len(lines)}"
            if isinstance(step, str):
                lines.append(cc.reply(f"{name}a{at}", at, step))
            else:
                lines.append(cc.reply(f"{name}a{at}", at, cc.use(call, command=step[0]), stop="tool_use"))
                lines.append(cc.result(f"{name}r{at}", at + 1, call, step[1]))
    return tl.open(cc.write(folder / f"{name}.jsonl", *(line | {"sessionId": name} for line in lines)))


def slices(session, folder, **filters):
    view = session.view(**filters)
    outputs = [view.to_html(folder / "r.html").path.read_text(), view.snapshot()._repr_html_()]
    outputs += [view.to_markdown(), view._repr_mimebundle_()[0]["text/html"]]
    return [everything_in(output) for output in outputs]


@pytest.fixture
def session(tmp_path):
    return session_of(
        tmp_path,
        (f"Migrate with {SECRET}", (f"./migrate shop {SECRET}", "migrated before")),
        ("Look", ("cat .env", f"{'# note ' * 50}\nDB_PASSWORD={SECRET}")),
        ("Again", (f"./migrate {'-v ' * 57}{SECRET}", "migrated after")),
    )


def test_a_pattern_masks_the_model_and_the_stop_reason_of_a_reply(tmp_path):
    reply = cc.reply("a", 1, "Done", stop="zebra_stop")
    reply["message"]["model"] = "zebra-tuned"
    session = tl.open(cc.write(tmp_path / "s.jsonl", cc.user("u", 0, "Go"), reply))
    assert "zebra-tuned" in everything_in(session.to_html(tmp_path / "r.html").path.read_text())
    assert [output for output in slices(session, tmp_path, redact="zebra") if "zebra" in output] == []


def test_rows_that_pandas_cut_off_from_their_session_still_lose_its_secrets(session):
    rows = session.tools.head(1)
    for table in (
        rows.merge(pd.DataFrame({"a": [1]}), how="cross"),
        pd.concat([rows, pd.DataFrame({"a": [1]})]),
        rows.groupby("preview").size(),
        tl.compare(session, session).steps.head(1),
    ):
        assert (SECRET[:4] in table.to_csv(), SECRET[:4] in tl.redact(table).to_csv()) == (True, False)


def test_a_comparisons_table_outlives_its_sessions(session):
    path = store_of(session).log.location[0]
    table = tl.compare(path, path).steps.head(1)
    gc.collect()
    # Or the session of the fixture would give the secret away.
    with mock.patch.dict("trajledger._export.origins._IN_USE", clear=True):
        assert (SECRET[:4] in table.to_csv(), SECRET[:4] in tl.redact(table).to_csv()) == (True, False)


@pytest.mark.parametrize("written_as", ["claude-code", "ndjson", "atif"])
def test_a_slice_loses_a_value_that_only_the_rest_gives_away(session, tmp_path, written_as):
    if written_as != "claude-code":
        session = tl.open(getattr(session, f"to_{written_as}")(tmp_path / "copy.json", redact=False))
    for text in slices(session, tmp_path, query="migrated"):
        assert ("migrated before" in text, "migrated after" in text) == (True, True)
        assert SECRET[:4] not in text


def test_whole_exports_lose_it_and_count_it_once(session, tmp_path):
    for export in (session.to_html, session.to_ndjson, session.to_atif):
        written = export(tmp_path / export.__name__)
        assert (SECRET[:4] in everything_in(written.path.read_text()), written.masked) == (False, 1)


@pytest.mark.parametrize(
    "password", ["Marzipan", "swordfish", "TANGERINE", "Zugspitze", "BlueFox", "red-otter"]
)
def test_a_password_of_plain_words_is_masked_wherever_it_occurs(tmp_path, password):
    session = session_of(tmp_path, ("Go", ("cat .env", f"DB_PASSWORD={password}")), (f"./run {password}",))
    for text in slices(session, tmp_path, kinds=["user"]):
        assert (password in text, "./run" in text) == (False, True)


@pytest.mark.parametrize(
    "password",
    [
        "test", "postgres", "changeme", "development", "123456", "my-secret", "welcome", "Summer", "python3",
        "encrypted", "PGPASSWORD", "read-only",
    ],
)  # fmt: skip
def test_a_common_value_is_masked_only_where_it_is_a_password(tmp_path, password):
    session = session_of(tmp_path, (f"Run {password} now", ("cat .env", f"password={password}")))
    text = session.view().to_markdown()
    assert (f"Run {password} now" in text, f"password={MASK}" in text) == (True, True)


def test_a_short_value_is_masked_only_as_a_whole_word():
    redactor = Redactor(True, {"hunter2": "password"})
    assert (
        redactor.text("hunter2, hunter25 and ahunter2\\nhunter2") == f"{MASK}, hunter25 and ahunter2\\n{MASK}"
    )


@pytest.mark.parametrize(
    "spelled",
    [
        str, lambda value: quote(value, safe=""), lambda value: json.dumps(value)[1:-1],
        lambda value: value.replace("!", "\\!"), lambda value: base64.b64encode(value.encode()).decode(),
        lambda value: base64.b64encode(f"{value}\n".encode()).decode(),
    ],
)  # fmt: skip
def test_a_value_is_known_in_its_other_spellings(spelled):
    value = 'Pä"ss/w0rd!@x'
    redactor = Redactor(True, {value: "password"})
    for text in (f"run {spelled(value)} now", json.dumps({"a": f"run {spelled(value)} now"})):
        assert f"run {MASK}" in redactor.text(text)
    assert redactor.masked == 1


@pytest.mark.parametrize(
    ("given_away", "bare"),
    [
        ("db:\n  password: correct horse battery", "correct horse battery"),
        (f"db:\n  password: correct horse {SECRET}", SECRET),
        (f"Cookie: theme=dark; sid={SECRET}", SECRET),
        (f"Authorization: Basic {base64.b64encode(f'me:{SECRET}'.encode()).decode()}", SECRET),
        ("postgres://me:p%40ss%2F4Zq@db/app", "p@ss/4Zq"),
        ("credentials: admin:swordfish", "swordfish"),
        ("-----BEGIN PRIVATE" + f" KEY-----\n{SECRET * 3}\nAQAB\n-----END PRIVATE KEY-----", SECRET * 3),
    ],
)
def test_the_telling_part_of_a_value_is_known_too(tmp_path, given_away, bare):
    session = session_of(tmp_path, ("Go", ("cat a", given_away), (f"./run {bare}", "ran")))
    assert f"./run {MASK}" in session.view(query="ran").to_markdown()


@pytest.mark.parametrize(
    "command", ["gh auth token", 'echo "$DB_PASSWORD"', "printenv API_TOKEN", "cat /run/secrets/db_password"]
)
def test_all_that_a_command_prints_can_be_a_secret(tmp_path, command):
    commit = made_up(1, 40, "0123456789abcdef")
    text = (
        session_of(tmp_path, ("Go", (command, f"{SECRET}\n"), ("git rev-parse HEAD", commit)))
        .view()
        .to_markdown()
    )
    assert (SECRET in text, commit in text) == (False, True)


def test_all_that_a_person_replies_can_be_a_secret(tmp_path):
    turns = ("Deploy", "Which password should I use?"), (SECRET, "Which release?"), ("rc7-hotfix2", "Done")
    text = session_of(tmp_path, *turns).view().to_markdown()
    assert (SECRET in text, "rc7-hotfix2" in text) == (False, True)


def test_output_that_was_saved_to_a_file_is_searched(tmp_path):
    saved = tmp_path / "s/tool-results/out.txt"
    saved.parent.mkdir(parents=True)
    saved.write_text(f"API_TOKEN={SECRET}")
    note = f"<persisted-output>\nFull output saved to: {saved}\n</persisted-output>"
    session = session_of(tmp_path, ("Go", ("env", note), (f"./run {SECRET}", "ran it")))
    assert f"./run {MASK}" in session.view(query="ran it").to_markdown()


def test_a_sub_agent_inside_its_parents_file_gives_a_value_away(tmp_path):
    session_of(tmp_path, ("Go", (f"./run {SECRET}", "ran it")))
    (path,) = tmp_path.glob("*.jsonl")
    said = {"role": "user", "content": f"API_TOKEN={SECRET}"}
    line = {"type": "user", "uuid": "side", "parentUuid": None, "isSidechain": True, "message": said}
    path.write_text(f"{path.read_text()}{json.dumps(line)}\n")
    session = tl.open(path)
    assert len(session.agents) == 2
    assert f"./run {MASK}" in session.view(query="ran it").to_markdown()


@pytest.mark.parametrize("version", [0, 4])
def test_a_reply_that_broke_off_is_searched(tmp_path, version):
    log = Log(version)
    with log.turn("Go"):
        log.step(say="Done.", retries=[Attempt("SERVER", "down", 500, say=f"Set DB_PASSWORD={SECRET} first")])
        log.step(Call("bash", {"command": f"./run {SECRET}"}, "ran it"))
    save(home(log), tmp_path)
    assert f"./run {MASK}" in tl.open(tmp_path).view(query="ran it").to_markdown()


def test_a_query_that_is_a_piece_of_a_secret_is_masked(session, tmp_path):
    for text in slices(session, tmp_path, query=SECRET[3:12].lower()):
        assert SECRET[3:12].lower() not in text.lower()


def test_charts_and_comparisons_lose_what_a_sub_agent_gives_away(tmp_path):
    log = Log(4)
    with log.turn(f"Use {SECRET}"):
        child = spawn(log, f"Try {SECRET}")
        work = Call("bash", {"command": "env"}, f"API_TOKEN={SECRET}")
        log.step(delegate(log, child, "Go", lambda child: child.step(work)))
    save(home(log), tmp_path)
    session = tl.open(tmp_path)
    charts = [getattr(session.charts, name)() for name in ("context", "latency", "timeline")]
    for text in [*(chart.to_json() for chart in charts), tl.compare(session, session)._repr_html_()]:
        assert (SECRET[:6] in text, MASK in text) == (False, True)


def test_a_session_is_searched_once_and_never_for_a_view_of_its_tail(tmp_path, monkeypatch):
    searches, search = [], secret_search._search
    monkeypatch.setattr(secret_search, "_search", lambda *given: searches.append(1) or search(*given))
    write_large(tmp_path / "log", megabytes=1)
    session = paged(tmp_path / "log", 2**16)
    view = session.view()
    summary = view._repr_mimebundle_()[0]["text/html"]
    assert (searches, store_of(session).loaded().whole) == ([], False)
    previews = [row["preview"][:20] for row in Browser(view).rows()[-12:] if len(row["preview"]) > 20]
    assert (bool(previews), any(each in summary for each in previews)) == (True, False)
    view.to_markdown(), view.to_html(tmp_path / "r.html")
    assert len(searches) == 1


def test_a_scan_shows_and_writes_no_secret(session, tmp_path):
    key = "sk-" + "ant-api03-" + made_up(2, 60)
    session_of(tmp_path, (f"{'Deploy ' * 26}{key}", "Done"), name="other")
    scan = tl.scan(tmp_path)
    written = scan.to_parquet(tmp_path / "tables")
    tables = {path.stem: pd.read_parquet(path) for path in written.path.iterdir()}
    for text in (scan._repr_html_(), "".join(table.to_csv() for table in tables.values())):
        assert (SECRET[:4] in text, key[:16] in text, f"Migrate with {MASK}" in text) == (False, False, True)
    assert written.masked == 2
    assert tables["tools"]["key"].tolist() == scan.tools["key"].tolist()
    plain = scan.to_parquet(tmp_path / "plain", redact=False)
    assert (pd.read_parquet(plain.path / "tools.parquet").to_csv(), plain.masked) == (
        scan.tools.to_csv(),
        None,
    )


def test_a_scan_whose_log_is_gone_shows_no_title_and_writes_nothing(session, tmp_path):
    scan = tl.scan(tmp_path)
    (tmp_path / "s.jsonl").unlink()
    assert "Migrate" not in scan._repr_html_()
    with pytest.raises(tl.TrajledgerError, match="cannot be found without its log"):
        scan.to_parquet(tmp_path / "tables")
    assert not (tmp_path / "tables").exists()


def test_redact_knows_the_session_behind_some_of_its_rows_even_once_that_is_gone(session, tmp_path):
    other = tl.open(tmp_path / "s.jsonl")
    tables = [session.tools, session.view().records, tl.scan(tmp_path).tools, other.tools]
    store = weakref.ref(store_of(other))
    del other
    gc.collect()
    assert store() is None
    for table in tables:
        rows = table[table["result_preview"].str.startswith("migrated", na=False)]
        safe = tl.redact(rows)
        assert (SECRET[:4] in rows.to_csv(), SECRET[:4] in safe.to_csv()) == (True, False)
        assert SECRET[:4] not in tl.redact(rows["preview"]).to_csv()
        told = rows.columns.intersection(["preview", "target"])
        pd.testing.assert_frame_equal(safe.drop(columns=told), rows.drop(columns=told))
        assert safe.dtypes.equals(rows.dtypes)
        pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(rows)), rows)


def test_redact_takes_any_table_or_text():
    frame = pd.DataFrame(
        {
            "note": [f"ran {SECRET}", None], "password": ["swordfish", "test"], "db_pwd": [1234, 5678],
            "tags": [[f"token={SECRET}"], []], "kind": pd.Categorical([SECRET, "a test"]), "n": [1.5, 2],
            "path": [Path("/a", SECRET), Path("/b")],
        },
        index=[SECRET, "b"],
    )  # fmt: skip
    before, safe = frame.copy(), tl.redact(frame)
    assert safe.iloc[0].tolist() == [
        f"ran {MASK}",
        MASK,
        MASK,
        [f"token={MASK}"],
        MASK,
        1.5,
        str(Path("/a", MASK)),
    ]
    assert (safe.index.tolist(), safe["kind"].iloc[1], safe["path"].iloc[1]) == (
        [MASK, "b"],
        "a test",
        Path("/b"),
    )
    pd.testing.assert_frame_equal(frame, before)
    pairs = pd.DataFrame({"name": ["API_KEY", "PORT"], "value": ["abc", "80"]})
    assert tl.redact(pairs)["value"].tolist() == [MASK, "80"]
    assert tl.redact(pairs.set_index("name")["value"]).tolist() == [MASK, "80"]
    assert tl.redact(f"run {SECRET}; password={SECRET} T-1", r"T-\d") == f"run {MASK}; password={MASK} {MASK}"
    with pytest.raises(tl.TrajledgerError, match="a DataFrame, a Series or a text"):
        tl.redact([SECRET])


@pytest.mark.parametrize(
    ("also", "form", "value"),
    [
        *((tl.HOME_FOLDERS, form, "ann.lee") for form in ("/home/§/a", "cd /Users/§", "C:\\Users\\§\\a")),
        *(
            (tl.HOME_FOLDERS, form, "ann")
            for form in ("a\n/home/§", "/mnt/c/Users/§/a", "projects/-Users-§-shop")
        ),
        (tl.HOME_FOLDERS, "C:\\Users\\§\\AppData", "Ann Lee"),
        (tl.HOME_FOLDERS, "file:///home/§/a", "zoë"),
        *((tl.EMAILS, form, "ann.lee+a@mail.example.com") for form in ("Author: A <§>", "a\n§", "to §.")),
    ],
)
def test_what_is_personal_is_masked_on_request(also, form, value):
    for wrap in (str, lambda text: json.dumps({"a": text})):
        text = wrap(form.replace("§", value))
        assert (tl.redact(text), tl.redact(text, also)) == (text, wrap(form.replace("§", MASK)))


@pytest.mark.parametrize(
    "text",
    ["src/home/page.tsx", "https://a.example/home/news", "git@github.com:a/b", "react@18.2.0", "a@2x.png"],
)
def test_what_only_looks_personal_is_left(text):
    assert tl.redact(text, [tl.HOME_FOLDERS, tl.EMAILS]) == text


def preview(view, scope, *also):
    found = Browser(view).call("export_preview", {"id": "a", "scope": scope, "also": also})
    return found | {"masked": found["masked"] and {each["kind"]: each["count"] for each in found["masked"]}}


def test_the_menu_counts_what_an_export_would_hold(tmp_path):
    turns = (
        (f"As ann@example.com in /home/ann, use {SECRET}", "Done"),
        ("Look", ("env", f"PASSWORD={SECRET}")),
    )
    session = session_of(tmp_path, *turns, ("More", ("cat", "gh" + "p_" + made_up(3, 36))))
    view = session.view(query="example", redact=tl.EMAILS)
    assert preview(view, "view", "home_folder") == {
        "records": 1, "of_records": 8, "always": ["email"],
        "masked": {"password": 1, "email": 1, "home_folder": 1},
    }  # fmt: skip
    assert preview(view, "session")["masked"] == {"password": 1, "email": 1, "key": 1}
    assert preview(session.view(redact=False), "view")["masked"] is None
    for name, masked in (("html", 3), ("markdown", 3), ("ndjson", 4)):
        order = {"id": name, "format": name, "also": ["home_folder"]}
        assert Browser(view).call("export", order)["masked"] == masked


@every_story
def test_the_menus_counts_are_those_of_the_files(name, tmp_path):
    session = opened(name)
    also = [r"\b[a-z]{9}\b"]
    view = session.view(agent="all", branch="all", redact=also)
    assert sum((preview(view, "view")["masked"] or {}).values()) == view.to_html(tmp_path / "r.html").masked
