"""How records are grouped to be read, as the browser gets them."""

import json

import pytest

import trajledger as tl
from tests.claude_code import reply, result, use, user, write
from tests.every_format import every_story, opened
from tests.reports import KEY, everything_in
from tests.support import Browser, fixture, paged
from trajledger._model import builder
from trajledger._view.conversation import cuts

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
THOUGHT = {"type": "thinking", "thinking": "Maybe the rate."}


def reading(session, **options):
    browser = Browser(session.view(mode="conversation", **options))
    browser.load("all")
    browser.appraise()
    return browser


def ask(browser, anchor=None, index=0, count=200, lines=()):
    return browser.call("passages", {"anchor": anchor, "index": index, "count": count, "lines": list(lines)})


def passages(browser):
    found = {}
    for index in range(0, ask(browser, count=0)["total"] + 100, 200):
        answer = ask(browser, index=index)
        found |= dict(enumerate(answer["passages"], answer["start"]))
    return list(found.values())


def call(number, name, answer="ok", failed=False, **arguments):
    return (
        reply(f"r{number}", 2 * number, use(f"c{number}", name, **arguments), stop="tool_use"),
        result(f"o{number}", 2 * number + 1, f"c{number}", answer, failed),
    )


def logged(folder, *lines):
    return write(folder / "s.jsonl", *lines, cwd="/shop")


@pytest.fixture
def worked(tmp_path):
    edit = {"file_path": "/shop/cart/tax.py", "old_string": "a", "new_string": "b\nc"}
    return tl.open(
        logged(
            tmp_path,
            user("u1", 0, "Fix **the tax**.<system-reminder>Be brief.</system-reminder>"),
            *call(1, "Read", file_path="/shop/cart/tax.py"),
            *call(2, "Read", file_path="/shop/cart/tax.py"),
            user("n", 5, "<task-notification>done</task-notification>"),
            *call(3, "Read", file_path="/shop/README.md"),
            *call(4, "Edit", **edit),
            *call(5, "Edit", **edit),
            *call(6, "Bash", "Exit code 2", True, command="make test"),
            reply("r7", 20, THOUGHT, "It is fixed."),
        )
    )


def test_calls_with_their_bare_replies_and_context_are_one_stretch(worked):
    prompt, stretch, answer = passages(reading(worked))
    assert prompt["text"]["text"] == "Fix **the tax**."
    assert [tuple(each.values()) for each in stretch["work"]["tallies"]] == [
        ("read", 3, 2),
        ("edit", 2, 1),
        ("shell", 1, 0),
    ]
    assert (stretch["records"], stretch["work"]["failed"]) == (13, 1)
    assert (answer["text"]["text"], answer["reasoning"]["text"]) == ("It is fixed.", "Maybe the rate.")


def test_a_turn_ends_with_its_time_and_changed_files(worked):
    *others, last = passages(reading(worked))
    assert not any(each["end"] for each in others)
    work = last["end"]["work"]
    assert work["end"] - work["start"] == 20_000
    (changed,) = work["changed"]
    assert (changed["file"], changed["added"]["lines"], changed["removed"]["lines"]) == ("cart/tax.py", 4, 2)
    assert changed["key"] == worked.edits.key.iloc[-1]


def test_a_stretch_gives_the_lines_that_are_asked_for_or_aimed_at(worked):
    browser, keys = reading(worked), list(worked.records.query("kind != 'event'").key)[1:-1]
    asked = ask(browser, lines=[{"key": keys[0], "first": 3, "count": 50}])["passages"][1]
    assert [line["key"] for line in asked["lines"]] == keys[3:]
    aimed = ask(browser, anchor=keys[-1], count=1)
    assert (aimed["at"], aimed["passages"][0]["lines"][-1]["key"]) == (1, keys[-1])


def test_a_persons_words_stand_once_with_their_call_and_are_masked_in_a_report(tmp_path):
    said = f"{REJECTED} To tell you how to proceed, the user said:\nUse {KEY} instead."
    session = tl.open(
        logged(
            tmp_path,
            user("u1", 0),
            *call(1, "Bash", said, True, command="rm -r build"),
            *call(2, "Bash", REJECTED, True, command="rm -r dist"),
            user("u2", 6, "[Request interrupted by user for tool use]"),
        )
    )
    assert [each["interventions"] for each in passages(reading(session))] == [
        [],
        [],
        [{"kind": "rejection", "words": f"Use {KEY} instead."}],
        [],
        [{"kind": "rejection", "words": None}],
    ]
    session.to_html(tmp_path / "report.html")
    report = everything_in((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert '"stepped_in"' in report
    assert KEY not in report


@every_story
def test_passages_hold_each_record_once_and_agree_with_the_tables(name):
    session = opened(name)
    browser = reading(session, agent="all", branch="all")
    found = passages(browser)
    assert sum(each["records"] for each in found) == browser.frame["totals"]["records"]
    shown = [each["kind"] for passage in found for each in passage["interventions"]]
    listed = list(session.interventions.kind)
    assert sorted(k for k in shown if k != "interrupt") == sorted(k for k in listed if k != "interrupt")
    ends = [each["end"] for each in found if each["end"]]
    assert ("interrupt" in listed) <= ("interrupt" in shown or any(end["is_interrupted"] for end in ends))
    paid = sum(end["cost"]["usd"] or 0 for end in ends)
    assert paid == pytest.approx(session.turns.cost_usd.sum())


@pytest.mark.parametrize("filters", [{}, {"kinds": ["tool"]}, {"failures_only": True}, {"agent": "all"}])
def test_blocks_leave_no_trace(filters, monkeypatch):
    whole = passages(reading(tl.demo(), **filters))
    monkeypatch.setattr(builder, "BLOCK_RECORDS", 3)
    browser = reading(tl.demo(), **filters)
    assert len(browser.view._controller.layout.parts) > 20

    def rounded(value):
        return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 8))

    assert rounded(passages(browser)) == rounded(whole)


def test_an_append_cuts_only_the_last_block_and_is_pushed(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "BLOCK_RECORDS", 10)
    path = logged(tmp_path, *(line for i in range(200) for line in (user(f"u{i}", i), reply(f"r{i}", i))))
    browser, cut, voices_of = reading(tl.open(path)), [], cuts.voices_of
    monkeypatch.setattr(cuts, "voices_of", lambda agent, block: cut.append(block) or voices_of(agent, block))
    write(path, user("last", 300, "One more.", parentUuid="r199"), mode="a")
    browser.load("appended")
    assert browser.frame["passages"]["passages"][-1]["text"]["text"] == "One more."
    assert 1 <= len(cut) <= 2


def test_only_the_payloads_of_the_window_are_read(tmp_path, monkeypatch):
    path = logged(tmp_path, *(line for i in range(200) for line in (user(f"u{i}", i), reply(f"r{i}", i))))
    browser, read = reading(tl.open(path)), []
    source = type(browser.view._controller.layout.snapshot.main.source)
    payload = source.payload
    monkeypatch.setattr(
        source, "payload", lambda self, entity: read.append(entity.key) or payload(self, entity)
    )
    assert [each["row"]["key"] for each in ask(browser, index=150, count=10)["passages"]] == read


def test_a_turn_whose_start_is_not_loaded_says_so(tmp_path):
    path = logged(
        tmp_path, user("u", 0), *(line for i in range(1, 60) for line in call(i, "Bash", command="ls"))
    )
    browser = Browser(paged(path, 3000).view(mode="conversation"))
    assert passages(browser)[-1]["end"]["is_partly_loaded"]
    browser.load("all")
    assert not passages(browser)[-1]["end"]["is_partly_loaded"]


def test_inherited_history_folds_into_one_passage_and_has_no_cost():
    browser = reading(fixture("fork-of-fork"))
    browser.update(fold_inherited=False)
    inherited = [each for each in passages(browser) if each["row"]["inherited"]]
    assert len(inherited) > 1
    assert not any(each["end"] for each in inherited)
    browser.update(fold_inherited=True, fold_turns=True)
    first, *own = passages(browser)
    assert (first["voice"], first["records"]) == ("inherited", sum(each["records"] for each in inherited))
    assert own[-1]["text"]


def test_a_prompt_that_only_an_input_holds_is_a_message():
    texts = [
        each["text"]["text"]
        for each in passages(reading(opened("sciencediscovery/session/export.ndjson")))
        if each["row"]["kind"] == "input" and each["text"]
    ]
    assert [text.split()[0] for text in texts] == ["Which", "Compare", "Plot"]
