"""The Python and TypeScript declarations of the protocol describe the same messages."""

import json
import subprocess
import sys
from pathlib import Path

from msgspec import inspect

from trajledger._export.downloads import AnswersWithExports
from trajledger._view import protocol

JS = Path(__file__).parent.parent / "js"


def typescript(shape):
    match shape:
        case inspect.StructType(fields=fields):
            optional = shape.cls is protocol.Change
            return "{" + "; ".join(f"{f.name}{'?' * optional}: {typescript(f.type)}" for f in fields) + "}"
        case inspect.UnionType(types=types):
            return " | ".join(map(typescript, types))
        case inspect.LiteralType(values=values):
            return " | ".join(map(json.dumps, values))
        case inspect.ListType(item_type=item):
            return f"({typescript(item)})[]"
        case inspect.TupleType(item_types=items):
            return f"[{', '.join(map(typescript, items))}]"
    simple = {"Str": "string", "Int": "number", "Float": "number", "Bool": "boolean", "None": "null"}
    return simple[type(shape).__name__.removesuffix("Type")]


def type_errors(folder, pairs):
    lines = [
        f"import type * as P from {json.dumps(str(JS / 'src/source/protocol'))};",
        "type Same<A, B> = [A, Required<A>] extends [B, Required<B>]",
        "  ? [B, Required<B>] extends [A, Required<A>] ? true : false : false;",
        *(
            f"export const same{i}: Same<{name}, {shape}> = true;"
            for i, (name, shape) in enumerate(pairs.items())
        ),
    ]
    (folder / "check.ts").write_text("\n".join(lines))
    node = Path(sys.executable).with_name("node")
    command = [node, JS / "node_modules/typescript/bin/tsc", "--strict", "--noEmit", "check.ts"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return result.stdout + result.stderr


def declared(shape):
    return typescript(inspect.type_info(shape))


def test_both_sides_declare_the_same_shapes(tmp_path):
    pairs = {f"P.{name}": declared(getattr(protocol, name)) for name in ("Frame", "Progress")}
    pairs["keyof P.Calls"] = " | ".join(map(json.dumps, protocol.CALLS))
    for op, shapes in protocol.CALLS.items():
        pairs |= {f"P.Calls['{op}'][{side}]": declared(shape) for side, shape in enumerate(shapes)}
    pairs["P.Change"] = declared(protocol.Change)
    assert type_errors(tmp_path, pairs) == ""
    assert all(callable(getattr(AnswersWithExports, op)) for op in protocol.CALLS)


def test_the_comparison_notices_a_difference(tmp_path):
    assert "TS2322" in type_errors(
        tmp_path, {"P.Frame": declared(protocol.Frame).replace("attempts", "tries")}
    )
