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
from trajledger._view.comparison import protocol as comparison
from trajledger._view.protocol import calls, findings, frame, notes

JS = Path(__file__).parent.parent / "js"
_SIMPLE = {
    "str": "string",
    "int": "number",
    "float": "number",
    "bool": "boolean",
    "UnsetType": "",
    "Any": "unknown",
}
VIEW, SESSIONS = JS / "src/source/protocol.ts", JS / "src/sessions/protocol.ts"


def _comment(text: str | None) -> str:
    return f"/** {' '.join(text.split())} */\n" if text else ""


def _comment_above(lines: list[str], node: ast.stmt | ast.expr) -> str:
    above = takewhile(lambda line: line.startswith("#"), map(str.strip, reversed(lines[: node.lineno - 1])))
    return _comment(" ".join(line.removeprefix("#") for line in reversed(list(above))))


class Declarations(dict[str, str]):
    def __init__(self, of_view: "Declarations | None" = None) -> None:
        self.of_view = of_view
        self.python: dict[str, Any] = {}
        self.imported: set[str] = set()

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
        if name in self.python:
            assert self.python[name] == value, f"Two types are called {name}."
            return
        self.python[name] = value
        if self.of_view and self.of_view.python.get(name) == value:
            self.imported.add(name)
        elif get_origin(value) is Literal:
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

    def add(self, module: ModuleType, calls_name: str = "Calls") -> None:
        """Declares a module's classes and any `CALLS`, with all that those name."""
        source = inspect.getsource(module)
        lines = source.splitlines()
        for node in ast.parse(source).body:
            match node:
                case ast.ClassDef():
                    self.declare(node.name, getattr(module, node.name))
                case ast.AnnAssign(ast.Name("CALLS"), value=ast.Dict(keys, values)):
                    text = f"{_comment_above(lines, node)}export interface {calls_name} {{\n"
                    for key, value in zip(keys, values, strict=True):
                        assert isinstance(key, ast.Constant)
                        text += f"{_comment_above(lines, key)}{key.value!s}: {self.type_of(value, module)};\n"
                    self[calls_name] = text + "}"

    def typescript(self) -> str:
        parts = ["// Written by `python -m scripts.protocol`. Change the Python declarations."]
        if names := ", ".join(sorted(self.imported)):
            parts.append(f'import type {{ {names} }} from "../source/protocol";')
        node_path, biome = Path(sys.executable).with_name("node"), "node_modules/@biomejs/biome/bin/biome"
        return subprocess.run(
            [node_path, biome, "format", "--stdin-file-path=protocol.ts"],
            input="\n\n".join([*parts, *self.values()]),
            cwd=JS,
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout


def files() -> dict[Path, str]:
    view = Declarations()
    for module in (frame, findings, notes, calls):
        view.add(module)
    view.add(comparison, "ComparisonCalls")
    sessions = Declarations(view)
    sessions.add(browser)
    return {VIEW: view.typescript(), SESSIONS: sessions.typescript()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
