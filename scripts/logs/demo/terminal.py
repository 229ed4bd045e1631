"""What the demo's commands print."""

from collections.abc import Sequence

from ..writer import Log

_COLOURS = {"bold": 1, "red": 31, "green": 32, "yellow": 33}


def paint(words: str, colour: str) -> str:
    return f"\x1b[{_COLOURS[colour]}m{words}\x1b[0m"


def table(rows: Sequence[Sequence[object]]) -> str:
    """As psql prints it. The first row is the heading."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = [
        " " + " | ".join(str(c).ljust(w) for c, w in zip(row, widths, strict=True)).rstrip() for row in rows
    ]
    rule = "+".join("-" * (width + 2) for width in widths)
    return "\n".join([lines[0], rule, *lines[1:], f"({len(rows) - 1} row{'s' * (len(rows) != 2)})"])


def passed(count: int, seconds: float) -> str:
    return f"{paint('.' * count, 'green')} [100%]\n{paint(f'{count} passed in {seconds}s', 'green')}"


def failed(count: int, test: str, statement: str, error: str, seconds: float) -> str:
    return "\n".join(
        [
            f"{paint('.' * count, 'green')}{paint('F', 'red')} [100%]",
            paint(f" {test} ".center(72, "_"), "red"),
            f">       {statement}",
            paint(f"E       {error}", "red"),
            f"{paint('1 failed', 'red')}, {paint(f'{count} passed', 'green')} in {seconds}s",
            "[exit code: 1]",
        ]
    )


def benchmark(p50: int, p95: int, queries: int) -> str:
    verdict = paint("within", "green") if p95 < 500 else paint("over", "red")
    return f"p50 {p50} ms, p95 {p95} ms, {queries} queries per checkout\np95 is {verdict} the 500 ms budget"


def slow_query_log(log: Log, lines: int) -> str:
    entries, ms = [], 0
    for _ in range(lines):
        ms += log.between(200, 9000)
        sku = f"{('OOL', 'PUE', 'JAS', 'SEN', 'ASM')[log.between(0, 4)]}-{log.between(1, 40):03}"
        scan = log.between(0, 3) > 0
        statement = (
            "SELECT sum((i->>'qty')::int) FROM orders, jsonb_array_elements(items) i "
            f"WHERE status = 'open' AND i->>'sku' = '{sku}'"
            if scan
            else f"SELECT on_hand FROM products WHERE sku = '{sku}' FOR UPDATE"
        )
        stamp = f"2026-09-30 19:{ms // 60_000:02}:{ms // 1000 % 60:02}"
        entries.append(
            f"{stamp} [{log.between(4100, 4116)}] duration: {log.between(190, 340)} ms  {statement}"
        )
    return "\n".join(entries)
