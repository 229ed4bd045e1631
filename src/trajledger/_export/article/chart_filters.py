"""Which rows of a chart's data can get past its filters, whatever its reader does.

Vega runs the filters, so they mean here what they mean in the browser. The spec is compiled first, since
Vega-Lite parses dates and reorders steps.
"""

import json
import re
from collections.abc import Iterator

import vl_convert

from .drawn import Node

_PLACE = "trajledger_place"
# What these make of a row does not depend on the other rows.
_ROW_BY_ROW = ("filter", "formula", "timeunit", "identifier", "fold", "flatten")
# A string, or a field's name after a dot.
_NO_CODE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.\s*[A-Za-z_$][\w$]*""")
_NAME = re.compile(r"(?<![\w$])([A-Za-z_$][\w$]*)\s*(\(?)")
_CONSTANTS = frozenset(("datum", "true", "false", "null", "NaN", "PI", "E"))
# Their result follows from their arguments alone.
_PURE_FUNCTIONS = re.compile(
    r"(?:is|to)[A-Z]\w+|(?:utc)?(?:year|quarter|month|week|date|day|dayofyear|hours|minutes|(?:milli)?seconds)"
    r"|utc|time|datetime|(?:time|utc)(?:Format|Parse)|format|parseInt|parseFloat|if|inrange|clamp|min|max"
    r"|abs|ceil|floor|round|exp|log|pow|sqrt|length|indexof|lastindexof|join|slice|split|substring|replace"
    r"|lower|upper|trim|truncate|pad|regexp|test"
)


def passing_rows(spec: Node, name: str, rows: list[Node]) -> list[int]:
    """Their places in the dataset `name`. All of them, if Vega cannot run the chart."""
    try:
        vega = vl_convert.vegalite_to_vega(spec)
        source = next(each for each in vega["data"] if each["name"] == name)
        ways = list(_ways_to_marks(vega, source, []))
        numbered = [row | {_PLACE: at} for at, row in enumerate(rows)]
        return _places_after(ways, {"format": source.get("format", {}), "values": numbered})
    except (ValueError, LookupError, StopIteration):
        return list(range(len(rows)))


def _ways_to_marks(vega: Node, dataset: Node, before: list[Node]) -> Iterator[list[Node]]:
    """For each use of a dataset, the steps that its rows go through one by one, with no parameter."""
    steps = [*before]
    for step in dataset.get("transform", ()):
        if step["type"] in _ROW_BY_ROW and _is_fixed(step.get("expr", "")):
            steps.append(step)
        elif step["type"] != "filter":
            yield steps
            return
    derived = [each for each in vega["data"] if each.get("source") == dataset["name"]]
    # Beyond its own entry and those, it is named by a mark, a scale, a lookup or an expression.
    if len(re.findall(rf"\b{dataset['name']}\b", json.dumps(vega))) > 1 + len(derived):
        yield steps
        return
    for each in derived:
        yield from _ways_to_marks(vega, each, steps)


def _is_fixed(expression: str) -> bool:
    names = _NAME.findall(_NO_CODE.sub(" ", expression))
    return all(_PURE_FUNCTIONS.fullmatch(name) if is_call else name in _CONSTANTS for name, is_call in names)


def _places_after(ways: list[list[Node]], source: Node) -> list[int]:
    """Vega gives back only a picture, so each way's places are drawn as a mark's description."""
    data, marks = [{"name": "rows", **source}], []
    for number, steps in enumerate(ways):
        data.append({"name": f"way{number}", "source": "rows", "transform": steps})
        places = {"signal": f"pluck(data('way{number}'), '{_PLACE}')"}
        marks.append({"type": "rect", "encode": {"update": {"description": places}}})
    picture = vl_convert.vega_to_scenegraph({"data": data, "marks": marks}, allowed_base_urls=[])
    drawn = picture["scenegraph"]["items"][0]["items"]
    return sorted({at for number in range(len(ways)) for at in drawn[number]["items"][0]["description"]})
