"""The commands and their flags."""

import argparse
from importlib.metadata import version
from typing import NoReturn

from .._model.entities import VISIBLE_KINDS
from .._model.text import one_line

TOKEN_VARIABLE = "TRAJLEDGER_TOKEN"

_EXAMPLES = """examples:
  trajledger summary ~/.dsh --session 3830dbc1
  trajledger summary "runs/**/*.jsonl" --json
  trajledger report LOG -o incident.html --start "2026-10-01 09:16" --end "2026-10-01 09:19"
  trajledger report LOG -o failures.md --failures-only
  trajledger export LOG -o evidence.ndjson
  trajledger export LOG -o trajectory.json --format atif"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {one_line(message)}. See `{self.prog} --help`.\n")


def parser() -> argparse.ArgumentParser:
    main = _Parser(
        prog="trajledger",
        description="Summarise and share an LLM agent's session log.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    main.add_argument("--version", action="version", version=f"trajledger {version('trajledger')}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        # No abbreviated flags: a later flag could make a script's ambiguous.
        new = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False
        )
        new.add_argument(
            "log", metavar="LOG", help=f"a log, its folder, a ZIP, or a URL (token: ${TOKEN_VARIABLE})"
        )
        new.add_argument("--session", metavar="ID", help="which one, where LOG holds several")
        return new

    summary = command("summary", "print the totals, cost and problems of one session or many")
    summary.add_argument(
        "more",
        metavar="MORE",
        nargs="*",
        default=[],
        help="more logs, folders or quoted globs; LOG may be a glob too",
    )
    summary.add_argument("--json", action="store_true", help="print one JSON object")

    report = command("report", "write one offline HTML file that holds only what the filters leave")
    _add_output(report, "the file to write; a name that ends in .md gives Markdown")
    _add_filters(report)
    content = report.add_argument_group("content")
    content.add_argument("--title")
    content.add_argument("--note", help="a line for the reader")
    content.add_argument(
        "--include-inputs", action="store_true", help="add model inputs, which hold other records"
    )
    content.add_argument("--include-raw", action="store_true", help="add source events, which can too")
    content.add_argument("--theme", choices=("auto", "light", "dark"), default="auto")
    content.add_argument("--lang", choices=("en", "zh"), default="en")

    export = command("export", "write the whole session in a format that trajledger opens again")
    _add_output(export, "the file to write")
    export.add_argument(
        "--format",
        choices=("ndjson", "atif"),
        default="ndjson",
        help="ndjson keeps everything (the default); atif is ATIF v1.7, for other tools",
    )
    return main


def _add_output(command: argparse.ArgumentParser, purpose: str) -> None:
    command.add_argument("-o", "--output", metavar="FILE", required=True, help=purpose)
    redaction = command.add_mutually_exclusive_group()
    redaction.add_argument(
        "--redact", metavar="REGEX", action="append", help="mask this too; may be repeated"
    )
    redaction.add_argument(
        "--no-redact", action="store_true", help="mask nothing, not even keys and passwords"
    )


def _add_filters(command: argparse.ArgumentParser) -> None:
    filters = command.add_argument_group("filters")
    filters.add_argument("--agent", metavar="ID", help="'main', or a sub-agent's id or label (default: all)")
    filters.add_argument(
        "--kinds",
        action="extend",
        type=lambda kinds: [kind.strip() for kind in kinds.split(",")],
        help=f"some of {', '.join(VISIBLE_KINDS)}, with commas between",
    )
    filters.add_argument("--query", metavar="TEXT", help="keep records that contain this, in any case")
    filters.add_argument("--start", metavar="TIME", help="keep records that end at or after this ISO time")
    filters.add_argument("--end", metavar="TIME", help="keep records that start at or before this ISO time")
    filters.add_argument(
        "--tz", metavar="ZONE", help="the IANA zone to show, and of times that name none (UTC)"
    )
    filters.add_argument("--failures-only", action="store_true", help="keep records that failed")
    filters.add_argument("--state", metavar="JSON", help="start from a view's state, or a link into a report")
