"""The public surface is kept for good. Add to these lists; never remove or change an entry."""

import inspect
import re
import tomllib
from pathlib import Path

import anywidget
import pytest

import trajledger as tl
from tests.support import FIXTURES

DOCS = Path(__file__).parent.parent / "docs"

REPORT = "title=None, note=None, include_inputs=False, include_raw=False"
SURFACE = {
    "module": """
        Scan Session TrajledgerError View EMAILS HOME_FOLDERS redact(data, also=True)
        report(*parts, title=None, lang=None, redact=True)
        compare(a, b, *, prices=None, redact=True) demo(*, annotations=None) discover(*, cache=True)
        open(path, *, session=None, token=None, cache=True, annotations=None)
        scan(source=None, *, executor=None, cache=True, annotations=None)
    """,
    "session": f"""
        records requests tools turns agents problems complete reported charts edits files interventions
        annotations annotate(key=None, label=Ellipsis, note=Ellipsis, *, until=None, author=None)
        metadata text(frame=None) search(pattern, *, regex=False, case=False)
        totals() detail(key) model_input(key, *, attempt=None) refresh() time_split()
        context() costs(*, prices=None) tool_costs(*, prices=None) cache_misses(*, prices=None)
        compaction_costs(*, prices=None) findings(*, prices=None)
        to_html(path, *, {REPORT}, redact=True, prices=None)
        to_ndjson(path, *, redact=True) to_atif(path, *, redact=True)
        view(*, agent=None, branch=None, kinds=None, actions=None, query=None, regex=False, time_range=None,
            failures_only=False, follow=False, show_context=False, mode=None, height=680, theme='auto',
            lang='en', tz=None, state=None, redact=True, prices=None)
    """,
    "view": f"""
        selected agent branch kinds query time_range failures_only follow show_context height theme lang tz
        mode actions regex records requests state show(frame) close()
        to_html(path, *, {REPORT}, redact=None) snapshot(*, {REPORT}, redact=None)
        to_markdown(*, title=None, note=None, max_chars=None, max_total_chars=60000, redact=None)
    """,
    "scan": """
        sessions requests tools problems totals() costs(*, prices=None) open(id)
        to_parquet(folder, *, redact=True) turns edits interventions tool_costs(*, prices=None)
        cache_misses(*, prices=None) findings(*, prices=None) cost_by(by='day', *, tz='UTC', prices=None)
        search(pattern, *, regex=False, case=False) map(function, *, executor=None) view(row=None, **options)
        charts annotations annotate(rows, label=Ellipsis, note=Ellipsis, *, until=None, author=None)
    """,
    "comparison": "a b totals steps divergence view(*, height=680, theme='auto', lang='en', tz=None)",
    "charts": "context(*, by='cache') cost(*, prices=None) latency() tools() timeline()",
    "report": "path masked",
    "article": "to_html(path, *, redact=None)",
    "ndjson": "path masked",
    "atif": "path masked",
    "parquet": "path masked",
    "snapshot": "masked",
    "input": "system messages tools fidelity missing system_sections attempt distinct_attempts",
    "message": "role text blocks key part name raw",
    "tool": "name description parameters",
    "section": "source slot text",
}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder, log = tmp_path_factory.mktemp("exports"), FIXTURES / "sciencediscovery/session/export.ndjson"
    session, scan = tl.open(log), tl.scan(log)
    view = session.view()
    given = next(each for each in map(session.model_input, session.requests["key"]) if each.system_sections)
    yield {
        "module": tl,
        "session": session,
        "view": view,
        "scan": scan,
        "comparison": tl.compare(session, session),
        "charts": session.charts,
        "report": session.to_html(folder / "report.html"),
        "article": tl.report("Words"),
        "ndjson": session.to_ndjson(folder / "run.ndjson"),
        "atif": session.to_atif(folder / "trajectory.json"),
        "parquet": scan.to_parquet(folder / "tables"),
        "snapshot": view.snapshot(),
        "input": given,
        "message": given.messages[0],
        "tool": given.tools[0],
        "section": given.system_sections[0],
    }
    view.close()


def public_names(value):
    names = set(dir(value))
    if isinstance(value, tl.View):
        plain = anywidget.AnyWidget()
        names -= set(dir(plain)) - set(vars(tl.View))
        plain.close()
    return {name for name in names if not name.startswith("_")}


def described(value, name):
    member = getattr(value, name)
    if not inspect.isroutine(member):
        return name
    parameters = [
        each.replace(annotation=each.empty) for each in inspect.signature(member).parameters.values()
    ]
    return f"{name}{inspect.Signature(parameters)}"


@pytest.mark.parametrize("owner", SURFACE)
def test_names_and_signatures(objects, owner):
    pinned = re.findall(r"\w+(?:\(.*?\))?", " ".join(SURFACE[owner].split()))
    value = objects[owner]
    assert {described(value, name) for name in public_names(value)} == set(pinned)


@pytest.mark.parametrize("owner", SURFACE)
def test_every_name_is_in_the_reference(objects, owner):
    documented = re.findall(r"`(\w+)[`(]", (DOCS / "api.md").read_text(encoding="utf-8"))
    assert public_names(objects[owner]) <= set(documented)


def test_a_star_import_gives_the_public_names():
    assert sorted(tl.__all__) == sorted(public_names(tl))


@pytest.mark.parametrize(
    ("mistake", "builtin"),
    [
        (lambda: tl.open(FIXTURES / "absent"), FileNotFoundError),
        (lambda: tl.open(1), ValueError),
        (lambda: tl.demo().detail("absent"), KeyError),
        (lambda: tl.open(FIXTURES / "dsh/fork-v0"), Exception),
    ],
)
def test_errors_are_builtin_ones_too_and_add_no_names(mistake, builtin):
    with pytest.raises(tl.TrajledgerError) as caught:
        mistake()
    assert isinstance(caught.value, builtin)
    assert public_names(caught.value) == public_names(builtin())


def test_the_version_is_the_projects():
    project = tomllib.loads((DOCS.parent / "pyproject.toml").read_text())["project"]
    assert tl.__version__ == project["version"]
