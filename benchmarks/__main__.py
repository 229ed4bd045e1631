"""Prints the tables of docs/performance.md, which has their method."""

import argparse
import os
import tempfile
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from scripts.logs.shapes import WRITERS

from . import browser, evaluations, exports, formats, processes, scans, tables, views
from .logs import CLAUDE_CODE, DSH, KINDS, Logs
from .reports import report_bytes, slice_over_floor, ten_views_over_one
from .timing import Ratio

# By name: what is measured, the target, and how.
_RATIOS: dict[str, tuple[str, str, Callable[[Logs], Ratio | None]]] = {
    "tables": (
        "`records`, `requests` and `tools` of 100 MB, over the floor",
        "≤ 2",
        tables.tables_over_floor,
    ),
    "uncached": ("The same with `cache=False`", "≤ 2", tables.uncached_over_floor),
    "again": ("The same for a log that was read before", "≤ 0.5", tables.again_over_floor),
    "read_json": ("`pandas.read_json` of 100 MB, over the floor", "", tables.read_json_over_floor),
    "peer": ("agent-trajviz over those three tables, as whole processes", "≥ 3", processes.peer_over_ours),
    "memory": (
        "Peak memory above the imports at 1 GB, over the plain size",
        "≤ 0.3",
        processes.memory_over_size,
    ),
    "growth": ("The three tables, 1 GB over 100 MB", "≤ 11", tables.large_over_medium),
    "open": ("`open` to first window, 1 GB over 10 MB", "≤ 1.5", views.first_window),
    "search": ("Full-text search of 100 MB, over the floor", "≤ 1.5", views.search_over_floor),
    "filter": (
        "A new filter, fold or range at 1 GB, over the floor at 100 MB",
        "≤ 0.1",
        views.change_over_floor,
    ),
    "append": ("One appended step, 1 GB over 10 MB", "≤ 2", views.append),
    "analysis": ("`costs()` and `findings()` at 100 MB, over the floor", "≤ 2", tables.analysis_over_floor),
    "slice": (
        "Open 100 MB, search it for secrets and export two minutes, over the floor",
        "≤ 15",
        slice_over_floor,
    ),
    "views": ("A report's file to its first rows, ten views over one", "≤ 1.2", ten_views_over_one),
    "scan": ("`scan` of 1,000 logs, one core over two", "≥ 1.6", processes.one_core_over_two),
    "import": (
        "Import and first display, over importing pandas and anywidget",
        "≤ 2",
        processes.display_over_imports,
    ),
    "cell": (
        "Cell run to first rows in JupyterLab, 1 GB over the demo",
        "≤ 1.5",
        browser.first_rows_over_demo,
    ),
    "overview": ("First Overview in a new kernel, over the first rows", "≤ 1.2", browser.overview_over_rows),
}
_NAMES = [*_RATIOS, "formats", "scans", "evaluations", "frames", "reports", "exports"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_NAMES, default=_NAMES)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--scale", type=float, default=1, help="of the larger logs: 0.1 is a quick look")
    parser.add_argument("--logs", type=Path, help="a folder that keeps the logs for the next run")
    parser.add_argument("--real", type=Path, help="a folder of real Claude Code logs")
    options = parser.parse_args()
    os.environ["TQDM_DISABLE"] = "1"
    with tempfile.TemporaryDirectory(prefix="trajledger-bench-") as scratch:
        os.environ["TRAJLEDGER_CACHE"] = scratch
        folder = (options.logs or Path(scratch)).resolve()
        if options.scale != 1:
            print(f"100 MB, 1 GB and 1,000 logs are all scaled by {options.scale:g}.")
        if names := [name for name in _RATIOS if name in options.only]:
            _print_ratios(names, [Logs(kind, folder, options.scale) for kind in options.kinds])
        if "formats" in options.only:
            _print_formats(options.scale, options.real)
        if "scans" in options.only:
            _print_scans(Logs(CLAUDE_CODE, folder, options.scale), options.real)
        if "evaluations" in options.only:
            _print_evaluations(round(evaluations.SAMPLES * options.scale))
        if "frames" in options.only:
            _print_frames(Logs(DSH, folder, options.scale), Logs(CLAUDE_CODE, folder, options.scale))
        if "reports" in options.only:
            _print_reports(Logs(DSH, folder, options.scale))
        if "exports" in options.only:
            _print_exports(options.scale)


def _print_ratios(names: list[str], kinds: list[Logs]) -> None:
    _head("Measure", "Target", *(logs.kind for logs in kinds))
    for title, target, measure in map(_RATIOS.__getitem__, names):
        _row(title, target, *(measure(logs) or "" for logs in kinds))


def _print_formats(scale: float, real: Path | None) -> None:
    _head("The three tables, over the floor", "With `cache=False`", "Read before")
    if real:
        _row("Real Claude Code logs", *formats.real(real))
    for cells in formats.generated(scale):
        _row(*cells)


def _print_scans(logs: Logs, real: Path | None) -> None:
    folders = {f"{5000 * logs.scale:,.0f} generated": logs.many(5000, scans.MEGABYTES)[0]} | (
        {"Real": real} if real else {}
    )
    columns = [scans.measures(folder.resolve(), logs.folder) for folder in folders.values()]
    _head("Many sessions", "Target", *folders)
    for at, (title, target) in enumerate(scans.ROWS):
        _row(title, target, *(column[at] for column in columns))
    _row("First scan, ten times the sessions", "≤ 11", scans.growth(logs), *[""] * bool(real))


def _print_evaluations(count: int) -> None:
    _head("One evaluation", "Target", f"{count:,} samples over {count // 10:,}")
    for row, ratio in zip(evaluations.ROWS, evaluations.measures(count), strict=True):
        _row(*row, ratio)


def _print_frames(logs: Logs, with_edits: Logs) -> None:
    _head("Gesture at 1 GB", "Median frame", "95th percentile", "Long tasks", "Frames with a blank row")
    of_modes = (browser.frame_times_of_conversation, browser.frame_times_of_changes)
    for each in chain(browser.frame_times(logs.large), *(times(with_edits.large) for times in of_modes)):
        times = f"{each.median_ms:.0f} ms", f"{each.p95_ms:.0f} ms"
        _row(each.gesture, *times, each.long_tasks, f"{each.blank} of {each.frames}")


def _print_reports(logs: Logs) -> None:
    part, whole = report_bytes(logs.medium)
    _head("HTML report of 100 MB", "Size")
    _row("Two minutes", f"{part / 1e3:.0f} kB")
    _row("The whole session", f"{whole / 1e6:.1f} MB")


def _print_exports(scale: float) -> None:
    _head("Export, ten times over once", "Target", *WRITERS)
    for shape, count in exports.SHAPES.items():
        columns = [exports.growth(program, shape, max(1, round(count * scale))) for program in WRITERS]
        for name in exports.EXPORTS:
            _row(f"{name}, by {shape}", "≤ 12", *(column[name] for column in columns))


def _head(*titles: str) -> None:
    print()
    _row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
