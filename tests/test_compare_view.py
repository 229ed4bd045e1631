"""What the kernel tells the browser of two runs, and what a notebook stores of them."""

import json
from unittest import mock

import pytest

import trajledger as tl
from tests.every_format import every_story, shared
from tests.handmade import Agent, session_of
from tests.support import T0
from tests.test_compare import SECRET, call, family, run
from trajledger._model.entities import Usage
from trajledger._view.comparison import rows as rows_module


class Page:
    """The browser's end of a comparison's widget."""

    def __init__(self, a, b, **options):
        self.view, self.sent = tl.compare(a, b, **options).view(), []
        self.view.send = self.sent.append

    def tell(self, **message):
        self.view._on_call(None, message, [])
        return self.sent.pop()

    def ask(self, op, /, **args):
        return json.loads(self.tell(id="1", op=op, args=args or None)["json"])

    def rows(self):
        return self.ask("rows", start=0, count=600)


def told(*script):
    agent = Agent()
    for each in script:
        if each.endswith("?"):
            agent.add("user", each)
        elif each.endswith("."):
            agent.reply(each)
        else:
            call(agent, each, {})
    return session_of(agent)


def test_words_stand_between_the_steps_and_prompts_share_a_row():
    page = Page(
        told("Why?", "Looking.", "read", "make", "ls", "push", "Done."),
        told("Why?", "grep", "So.", "make", "ls", "Done.", "And?"),
    )
    lines = [(row["step"], *(s and (s["name"] or s["preview"]) for s in row["sides"])) for row in page.rows()]
    assert lines == [
        (None, "Why?", "Why?"), (None, "Looking.", None), (0, "read", None), (1, None, "grep"),
        (None, None, "So."), (2, "make", "make"), (3, "ls", "ls"), (4, "push", None),
        (None, "Done.", "Done."), (None, None, "And?"),
    ]  # fmt: skip
    outline = page.ask("outline")
    assert (outline["rows"], outline["differences"], outline["parting_step"]) == (10, [2, 7], 0)


def test_a_sub_agents_rows_are_deeper_and_a_changed_call_names_its_arguments():
    rows = Page(family(["south"]), family(["south", "north"], "other")).rows()
    assert [row["sides"][1]["depth"] for row in rows] == [0, 1, 1, 1, 0, 1, 1, 1, 0]
    assert rows[-1]["arguments"] == ["command"]


def test_a_request_is_charged_once_on_its_first_row():
    agent = Agent()
    for text in ("Two at once.", None):
        request, reply = agent.reply(text, usage=Usage(1_000_000, output_tokens=0), model="ours")
        agent.call(request, f"{text}1"), agent.call(request, f"{text}2")
    page = Page(session_of(agent), run(), prices={"ours": {"input": 3, "output": 15}})
    spent = [row["sides"][0]["spent"] for row in page.rows()]
    assert [each and each["usd"]["value"] for each in spent] == [3, None, None, 3, None]
    assert spent[3]["key"] == reply
    assert page.ask("outline")["totals"][0] == {
        "measure": "cost_usd", "sides": [{"value": 6, "estimate": None, "is_guess": False}, None],
    }  # fmt: skip


def test_a_partly_priced_run_has_a_lower_bound():
    agent = Agent()
    for model in ("ours", "theirs"):
        agent.reply("…", usage=Usage(1_000_000, output_tokens=0), model=model)
    outline = Page(session_of(agent), run(), prices={"ours": {"input": 3, "output": 15}}).ask("outline")
    assert outline["totals"][0]["sides"][0] == {"value": 3, "estimate": 3, "is_guess": False}
    assert [each["unpriced"] for each in outline["runs"]] == [1, 0]


def test_a_run_starts_with_its_work_and_not_with_a_hidden_event():
    agent = Agent()
    agent.add("event", start=T0)
    agent.add("user", "Go.", start=T0 + 240_000)
    assert [each["start"] for each in Page(session_of(agent), run()).ask("outline")["runs"]] == [
        T0 + 240_000,
        None,
    ]


@every_story
def test_every_call_and_prompt_has_one_row_which_opens(name):
    session, other = shared(name), family(["north", "south"])
    page, records = Page(other, session), session.records
    shown = [row["sides"][1]["key"] for row in page.rows() if row["sides"][1]]
    own = records[
        records["agent"].eq("main") & ~records["inherited"] & records["branch"].fillna("live").eq("live")
    ]
    assert len(shown) == len(set(shown))
    assert set(own["key"][own["kind"].isin(["user", "tool", "mcp", "subtool"])]) <= set(shown)
    for key in shown[-1:]:
        assert page.ask("inspect", side=1, op="detail", args={"key": key})["key"] == key


def test_only_the_rows_around_the_parting_are_read_and_sent():
    commands = [f"make {at}" for at in range(2000)]
    with mock.patch.object(rows_module, "summary_of", wraps=rows_module.summary_of) as summary_of:
        page = Page(run(*commands), run(*commands[:1000], "other", *commands[1001:]))
    frame = json.loads(page.tell(on_show=True, lacks_frame=True)["pushed"]["frame"])
    assert frame["rows"][1000 - frame["start"]]["change"] == "changed"
    assert summary_of.call_count == 2 * len(frame["rows"]) < 500


def test_a_failed_call_is_answered_and_a_bad_option_explained():
    page = Page(run("ls"), run())
    failed = page.tell(id="1", op="inspect", args={"side": 1, "op": "detail", "args": {"key": "main/0"}})
    assert "has no key" in failed["error"]
    with pytest.raises(tl.TrajledgerError, match="lang must be"):
        tl.compare(run(), run()).view(lang="fr")


def test_a_notebook_stores_the_redacted_page_and_no_other_text():
    comparison = tl.compare(run(f"deploy {SECRET}"), run("ls"))
    view = comparison.view()
    with (
        mock.patch("trajledger._widget.hosted.publish_display_data") as publish,
        mock.patch("trajledger._widget.comparison.publish_display_data", publish),
    ):
        view._ipython_display_()
    widget, page = (each.args[0] for each in publish.call_args_list)
    assert "deploy" not in str([widget, view.get_state()])
    for html in (page["text/html"], comparison._repr_mimebundle_()[0]["text/html"]):
        assert ("deploy" in html, SECRET[4:12] in html) == (True, False)
