"""Which columns of its data a Vega-Lite spec reads, and which fields inside them."""

import re
from collections.abc import Collection, Container, Iterable, Iterator
from typing import Any

Node = dict[str, Any]
# A column's name, and the names that lead on into its values. The empty one is the whole row.
Path = tuple[str, ...]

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


def drawn_paths(spec: Node) -> list[tuple[Node, set[Path]]]:
    """Each `data` object in the spec, with what is read from its rows."""
    return list(_Search(spec).uses(spec, set(), set(), set()))


def part_of(value: Any, paths: Collection[Path]) -> Any:
    """`value` with only the fields that `paths` lead to. A list stays whole."""
    if () in paths or not isinstance(value, dict):
        return value
    inner = {name: paths_below(str(name), paths) for name in value}
    return {name: part_of(value[name], below) for name, below in inner.items() if below}


def paths_below(name: str, paths: Collection[Path]) -> set[Path]:
    """What is read of one column or field. Empty if nothing is."""
    return {path[1:] for path in paths if not path or path[0] == name}


def has_images(spec: Node) -> bool:
    return any("image" in (node.get("mark"), node.get("type")) for node in _dicts(spec))


def has_filters(spec: Node) -> bool:
    return any("filter" in node for node in _dicts(spec))


class _Search:
    def __init__(self, spec: Node) -> None:
        self._nodes = list(_dicts(spec))
        self._params = [param for node in self._nodes for param in _dicts_in(node.get("params"))]
        # A lookup or an `argmax` puts a whole row under a new name, and a mark has its row under `datum`.
        self._row_holders = {"datum", *(name for node in self._nodes for name in _texts(node.get("as")))}

    def uses(
        self, node: Node, wanted: set[Path], encoded: set[Path], calculated: set[str]
    ) -> Iterator[tuple[Node, set[Path]]]:
        """`wanted` belongs to the data that `node` inherits. The other two are what its parents did."""
        if isinstance(node.get("data"), dict):
            wanted, calculated = set(), set()
            yield node["data"], wanted
        transforms = _dicts_in(node.get("transform"))
        for transform in transforms:
            wanted.update(self._in_data(self._paths(transform), calculated))
            if "calculate" in transform:
                calculated = calculated | {transform["as"]}
        encoded = encoded | set(self._paths(node, (*_CHILDREN, "transform", "config")))
        if "mark" in node or "facet" in node:
            wanted.update(self._in_data(encoded, calculated))
        for child in (child for name in _CHILDREN for child in _dicts_in(node.get(name))):
            yield from self.uses(child, wanted, encoded, calculated)
        for source in (each["from"] for each in transforms if "data" in each.get("from", ())):
            # Without `fields`, whole rows are joined under one name, and read as `name.column`.
            yield source["data"], {*self._paths(source), *(() if "fields" in source else wanted)}

    def _in_data(self, paths: Iterable[Path], calculated: set[str]) -> Iterator[Path]:
        """What they read of the data as it was given, which a calculated column has replaced."""
        for path in paths:
            if not (path and path[0] in calculated):
                yield path
            if path[1:] and path[0] in self._row_holders:
                yield from self._in_data([path[1:]], set())

    def _paths(self, node: Node, skipped: Container[str] = ()) -> Iterator[Path]:
        for name, value in node.items():
            if name not in skipped and name not in _NOT_OF_ROWS:
                yield from self._in_property(node, name, value)
                for inner in _dicts_in(value):
                    yield from self._paths(inner)
        if node.get("content") == "data" or self._shows_whole_rows(node):
            yield ()

    def _in_property(self, node: Node, name: str, value: Any) -> Iterator[Path]:
        if name == "field" and "count" in (node.get("aggregate"), node.get("op")):
            # A count is of rows, whichever field it names.
            return
        if name in _NAMING or (name == "value" and "pivot" in node):
            lists = value.values() if name == "repeat" and isinstance(value, dict) else [value]
            yield from (path for each in lists for field in _texts(each) for path in _in_field(field))
        elif name in _EXPRESSIONS:
            yield from (path for text in _texts(value) for path in self._in_expression(text))
        elif name == "param" and isinstance(value, str):
            yield from self._selected_by(value)

    def _shows_whole_rows(self, node: Node) -> bool:
        configs = _dicts(self._nodes[0].get("config")) if "mark" in node else ()
        return any(each.get("content") == "data" for each in configs)

    def _in_expression(self, text: str) -> Iterator[Path]:
        for match in _DATUM.finditer(text):
            path, at = [], match.end()
            while step := _STEP.match(text, at):
                path.append(step[1] or _unescaped(step[3]))
                at = step.end()
            if not path and _BY_PARAM.match(text, at):
                yield from ((name,) for name in self._choices())
            else:
                yield tuple(path)

    def _choices(self) -> Iterator[str]:
        """The texts that any parameter can be set to."""
        for node in _dicts(self._params):
            yield from (*_texts(node.get("value")), *_texts(node.get("options")))

    def _selected_by(self, name: str) -> Iterator[Path]:
        """A selection in one chart tests its fields on the rows of another."""
        for select in (each.get("select") for each in self._params if each.get("name") == name):
            select = select if isinstance(select, dict) else {"type": select}
            yield from self._paths({"fields": select.get("fields")})
            channels = select.get("encodings") or (("x", "y") if select["type"] == "interval" else ())
            for encoding in (each["encoding"] for each in self._nodes if "encoding" in each):
                for channel in _dicts_in([encoding.get(each) for each in channels]):
                    yield from self._paths({"field": channel.get("field")})


def _in_field(field: str) -> list[Path]:
    """`a.b` is a column of that name, or a way into the column `a`."""
    steps = re.findall(r"""\[['"](.*?)['"]\]|((?:\\.|[^.[\]\\])+)""", field)
    return [(field,), tuple(_unescaped("".join(step)) for step in steps) or (field,)]


def _unescaped(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name)


def _texts(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _dicts_in(value: Any) -> list[Node]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _dicts(value: Any) -> Iterator[Node]:
    for node in _dicts_in(value):
        yield node
        for inner in node.values():
            yield from _dicts(inner)
