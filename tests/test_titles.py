"""Outside the widget too, a title is shown without its Markdown marks."""

import pytest

import trajledger as tl
from tests.claude_code import reply, user, write
from trajledger._cli.main import main
from trajledger._export.prose import without_markdown


@pytest.mark.parametrize(
    ("preview", "plain"),
    [
        ("原因是**缓存失效**了, and **it was `cut…", "原因是缓存失效了, and it was cut…"),
        ("See [the *short* guide](docs/a.md) and ![a plot](a.p…", "See the short guide and a plot"),
        ("**Checking totals** I need the tax.", "Checking totals: I need the tax."),
        ("x = 2**3 + 4**5 # a comment, f(**a, **b)", "x = 2**3 + 4**5 # a comment, f(**a, **b)"),
        ("```", "```"),
    ],
)
def test_only_marks_go(preview, plain):
    assert without_markdown(preview) == plain


def test_every_heading_is_plain_and_the_data_is_as_logged(tmp_path, capsys):
    asked = "Do this plan:\n# Fix `total`\n## **Why**"
    path = write(tmp_path / "s.jsonl", user("u", 0, asked), reply("a", 1))
    session, runs = tl.open(path), tl.scan(path)
    printed = []
    for source in (path, tmp_path / "*.jsonl"):
        main(["summary", str(source)])
        printed.append(capsys.readouterr().out)
    static = [each._repr_html_() for each in (runs, tl.compare(session, session))]
    static.append(session.view()._repr_mimebundle_()[0]["text/html"])
    views = session.view(), session.view(kinds=["user"])
    for text in (*printed, *static, *(each.to_markdown().partition("\n")[0] for each in views)):
        assert "Do this plan: Fix total Why" in text
        assert "##" not in text
    assert runs.sessions["title"].item() == "Do this plan: # Fix `total` ## **Why**"
