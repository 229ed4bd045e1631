import argparse
import tempfile
from pathlib import Path

from scripts.logs.large import write_large

from .kernel import append_seconds, first_window_seconds
from .reports import report_bytes
from .scrolling import blank_frames


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--megabytes", type=float, default=1000, help="plain size of the large log")
    large = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory(prefix="trajledger-bench-") as scratch:
        for name, compress in (("zstd", True), ("plain", False)):
            logs = [Path(scratch, f"{size}.{name}") for size in (10, large)]
            for path, size in zip(logs, (10, large), strict=True):
                expected = write_large(path, megabytes=size, compress=compress)
            _report(f"open to first window, {name}", large, first_window_seconds(logs))
        _report("one appended step, all loaded", large, append_seconds(logs, expected.totals))
        write_large(medium := Path(scratch, "medium"), megabytes=large / 10)
        part, whole = report_bytes(medium, Path(scratch))
        print(f"report of {large / 10:g} MB: {whole / 1e6:.1f} MB whole, {part / 1e3:.0f} kB for two minutes")
        for rows_per_second, (blank, frames) in blank_frames(logs[1]).items():
            print(f"frames with a blank row, wheel at {rows_per_second} rows/s: {blank} of {frames}")


def _report(measure: str, megabytes: float, seconds: list[float]) -> None:
    small, large = (1000 * each for each in seconds)
    print(
        f"{measure}: {large / small:.2f} times ({large:.1f} ms at {megabytes:g} MB, {small:.1f} ms at 10 MB)"
    )


if __name__ == "__main__":
    main()
