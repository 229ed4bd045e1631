"""Which columns of its data a Vega-Lite spec uses."""

import re
from collections.abc import Container, Iterator
from typing import Any

Node = dict[str, Any]

# Stands for every column.
ALL = "\0"
_CHILDREN = ("layer", "concat", "hconcat", "vconcat", "spec")
_NAMING = frozenset((
    "field", "fields", "groupby", "repeat", "argmax", "argmin", "fold", "flatten", "pivot", "lookup", "key",
    "on", "loess", "regression", "density", "quantile", "impute", "stack", "extent",
))  # fmt: skip
_EXPRESSIONS = ("calculate", "filter", "test", "expr", "signal", "and", "or", "not")
# Their `datum` is a tick or a label, and a lookup's `from` has data of its own.
_NOT_OF_ROWS = ("axis", "legend", "header", "data", "from", "datasets")
_STEP = re.compile(r"""\s*\??\.\s*([\w$]+)|\s*\[\s*(['"])((?:\\.|(?!\2).)*)\2\s*\]""")
_DATUM = re.compile(r"(?<![\w$])datum(?![\w$])")
_BY_PARAM = re.compile(r"\s*\[\s*[A-Za-z_$][\w$]*\s*\]")


def drawn_columns(spec: Node) -> list[tuple[Node, set[str]]]:
    """Each `data` object in the spec, with the names that are read from it."""
    return list(_Search(spec).uses(spec, set(), set()))


class _Search:
    def __init__(self, spec: Node) -> None:
        self._nodes = list(_dicts(spec))
        self._params = [param for node in self._nodes for param in _dicts_in(node.get("params"))]

    def uses(self, node: Node, wanted: set[str], shared: set[str]) -> Iterator[tuple[Node, set[str]]]:
        """`wanted` belongs to the data that `node` inherits, and `shared` is what its parents encode."""
        if isinstance(node.get("data"), dict):
            wanted = set()
            yield node["data"], wanted
        shared = shared | set(self._names(node, (*_CHILDREN, "transform", "config")))
        transforms = _dicts_in(node.get("transform"))
        wanted.update(shared, *map(self._names, transforms))
        for child in (child for name in _CHILDREN for child in _dicts_in(node.get(name))):
            yield from self.uses(child, wanted, shared)
        for source in (each["from"] for each in transforms if "data" in each.get("from", ())):
            # Without `fields`, whole rows are joined under one name, and read as `name.column`.
            yield source["data"], {*self._names(source), *(() if "fields" in source else wanted)}

    def _names(self, node: Node, skipped: Container[str] = ()) -> Iterator[str]:
        for name, value in node.items():
            if name in skipped or name in _NOT_OF_ROWS:
                continue
            # A count is of rows, whichever field it names.
            if name == "field" and "count" in (node.get("aggregate"), node.get("op")):
                continue
            if name in _NAMING or (name == "value" and "pivot" in node):
                lists = value.values() if name == "repeat" and isinstance(value, dict) else [value]
                yield from (step for each in lists for path in _texts(each) for step in _steps(path))
            elif name in _EXPRESSIONS:
                yield from (each for text in _texts(value) for each in self._in_expression(text))
            elif name == "param" and isinstance(value, str):
                yield from self._selected_by(value)
            for inner in _dicts_in(value):
                yield from self._names(inner)
        if node.get("content") == "data" or self._shows_whole_rows(node):
            yield ALL

    def _shows_whole_rows(self, node: Node) -> bool:
        configs = _dicts(self._nodes[0].get("config")) if "mark" in node else ()
        return any(each.get("content") == "data" for each in configs)

    def _in_expression(self, text: str) -> Iterator[str]:
        for match in _DATUM.finditer(text):
            at = match.end()
            while step := _STEP.match(text, at):
                yield step[1] or re.sub(r"\\(.)", r"\1", step[3])
                at = step.end()
            if at == match.end() and _BY_PARAM.match(text, at):
                choices = (each.get(name) for param in self._params for each in _dicts(param)
                           for name in ("value", "options"))  # fmt: skip
                yield from (name for each in choices for name in _texts(each))
            elif at == match.end():
                yield ALL

    def _selected_by(self, name: str) -> Iterator[str]:
        """A selection in one chart tests its fields on the rows of another."""
        for select in (each.get("select") for each in self._params if each.get("name") == name):
            select = select if isinstance(select, dict) else {"type": select}
            yield from self._names({"fields": select.get("fields")})
            channels = select.get("encodings") or (("x", "y") if select["type"] == "interval" else ())
            for encoding in (each["encoding"] for each in self._nodes if "encoding" in each):
                for channel in _dicts_in([encoding.get(each) for each in channels]):
                    yield from self._names({"field": channel.get("field")})


def _steps(path: str) -> Iterator[str]:
    """`a.b` is a column of that name, or a way into the column `a`."""
    yield path
    for step in re.findall(r"""\[['"](.*?)['"]\]|((?:\\.|[^.[\]\\])+)""", path):
        yield re.sub(r"\\(.)", r"\1", "".join(step))


def _texts(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _dicts_in(value: Any) -> list[Node]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _dicts(value: Any) -> Iterator[Node]:
    for node in _dicts_in(value):
        yield node
        for inner in node.values():
            yield from _dicts(inner)


def has_images(spec: Node) -> bool:
    return any("image" in (node.get("mark"), node.get("type")) for node in _dicts(spec))
