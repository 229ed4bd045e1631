"""Writes each protocol.ts from the Python declarations and their comments."""

import ast
import inspect
import json
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args, get_origin

from trajledger._scan.browser import protocol as browser
from trajledger._view import protocol
from trajledger._view.comparison import protocol as comparison

JS = Path(__file__).parent.parent / "js"
_SIMPLE = {
    "str": "string",
    "int": "number",
    "float": "number",
    "bool": "boolean",
    "UnsetType": "",
    "Any": "unknown",
}
# For each file: the modules that have `CALLS`, by the name of those in TypeScript.
TARGETS = {
    JS / "src/source/protocol.ts": {"Calls": protocol, "ComparisonCalls": comparison},
    JS / "src/sessions/protocol.ts": {"Calls": browser},
}


def _comment(text: str | None) -> str:
    return f"/** {' '.join(text.split())} */\n" if text else ""


def _comment_above(lines: list[str], node: ast.stmt | ast.expr) -> str:
    above = takewhile(lambda line: line.startswith("#"), map(str.strip, reversed(lines[: node.lineno - 1])))
    return _comment(" ".join(line.removeprefix("#") for line in reversed(list(above))))


class Declarations(dict[str, str]):
    def type_of(self, node: ast.expr, module: ModuleType) -> str:
        """Also declares each name in it."""
        match node:
            case ast.Constant(value):
                return json.dumps(value)
            case ast.Name(name) if name in _SIMPLE:
                return _SIMPLE[name]
            case ast.Name(name):
                self.declare(name, getattr(module, name))
                return name
            case ast.BinOp(left, _, right):
                return " | ".join(filter(None, (self.type_of(left, module), self.type_of(right, module))))
            case ast.Subscript(ast.Name("list"), item):
                return f"({self.type_of(item, module)})[]"
            case ast.Subscript(ast.Name("Literal"), values):
                return " | ".join(self.type_of(each, module) for each in getattr(values, "elts", [values]))
            case ast.Tuple(items):
                return f"[{', '.join(self.type_of(each, module) for each in items)}]"
        raise TypeError(f"{ast.unparse(node)} has no form in TypeScript")

    def declare(self, name: str, value: Any) -> None:
        if name in self:
            return
        if get_origin(value) is Literal:
            self[name] = f"export type {name} = {' | '.join(map(json.dumps, get_args(value)))};"
        elif get_origin(value) is tuple:
            self[name] = f"export type {name} = [{', '.join(_SIMPLE[t.__name__] for t in get_args(value))}];"
        else:
            source, module = inspect.getsource(value), sys.modules[value.__module__]
            (node,), lines = ast.parse(source).body, source.splitlines()
            assert isinstance(node, ast.ClassDef)
            self[name] = f"{_comment(ast.get_docstring(node))}export interface {name} {{\n"
            for field in (each for each in node.body if isinstance(each, ast.AnnAssign)):
                key = ast.unparse(field.target) + "?" * ("UnsetType" in ast.unparse(field.annotation))
                self[name] += (
                    f"{_comment_above(lines, field)}{key}: {self.type_of(field.annotation, module)};\n"
                )
            self[name] += "}"


def _calls(name: str, module: ModuleType, declared: Declarations) -> str:
    """Also declares the module's classes."""
    source, calls = inspect.getsource(module), ""
    for node in ast.parse(source).body:
        match node:
            case ast.ClassDef():
                declared.declare(node.name, getattr(module, node.name))
            case ast.AnnAssign(ast.Name("CALLS"), value=ast.Dict(keys, values)):
                for key, value in zip(keys, values, strict=True):
                    assert isinstance(key, ast.Constant)
                    calls += _comment_above(source.splitlines(), key)
                    calls += f"{key.value!s}: {declared.type_of(value, module)};\n"
                calls = f"{_comment_above(source.splitlines(), node)}export interface {name} {{\n{calls}}}"
    return calls


def typescript(target: Path) -> str:
    declared = Declarations()
    calls = [_calls(name, module, declared) for name, module in TARGETS[target].items()]
    source = TARGETS[target]["Calls"].__name__.removeprefix("trajledger.").replace(".", "/")
    head = f"// Written by `python -m scripts.protocol` from {source}.py. Change that file."
    node_path, biome = Path(sys.executable).with_name("node"), "node_modules/@biomejs/biome/bin/biome"
    return subprocess.run(
        [node_path, biome, "format", f"--stdin-file-path={target.name}"],
        input="\n\n".join([head, *declared.values(), *calls]),
        cwd=JS,
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout


if __name__ == "__main__":
    for each in TARGETS:
        each.write_text(typescript(each), encoding="utf-8")
