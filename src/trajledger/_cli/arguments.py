"""The commands and their flags."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from .._export.markdown import ISSUE_CHARS, LEAST_TOTAL_CHARS
from .._model.entities import VISIBLE_KINDS
from .._model.text import one_line

TOKEN_VARIABLE = "TRAJLEDGER_TOKEN"
# Each with its column.
GROUPS = {
    "day": "day", "week": "week", "month": "month", "project": "cwd", "repo": "repo", "branch": "git_branch",
    "model": "model", "format": "format", "session": "session",
}  # fmt: skip

_EXAMPLES = """examples:
  trajledger summary
  trajledger summary ~/.dsh --session 3830dbc1
  trajledger summary "runs/**/*.jsonl" --json
  trajledger scan --by month,project --tz Europe/Berlin
  trajledger search "permission denied" ~/.claude
  trajledger report LOG -o incident.html --start "2026-10-01 09:16" --end "2026-10-01 09:19"
  trajledger report LOG -o failures.md --failures-only
  trajledger report LOG -o - --format markdown | gh issue create --title "Slow run" --body-file -
  trajledger export LOG -o evidence.ndjson
  trajledger export LOG -o trajectory.json --format atif"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {one_line(message)}. See `{self.prog} --help`.\n")


def parsed(arguments: Sequence[str]) -> argparse.Namespace:
    main = _Parser(
        prog="trajledger",
        description="Summarise, search and share the session logs of LLM agents.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    main.add_argument("--version", action="version", version=f"trajledger {version('trajledger')}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def bare(name: str, purpose: str) -> argparse.ArgumentParser:
        # No abbreviated flags: a later flag could make a script's ambiguous.
        return commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False
        )

    def command(name: str, purpose: str, is_optional: bool = False) -> argparse.ArgumentParser:
        new = bare(name, purpose)
        new.add_argument(
            "log",
            metavar="LOG",
            help=f"a log, folder, archive, - for a pipe, or a URL (token: ${TOKEN_VARIABLE})"
            + "; by default the usual folders" * is_optional,
            nargs="?" if is_optional else None,
        )
        new.add_argument("--session", metavar="ID", help="which one, where LOG holds several")
        return new

    summary = command("summary", "print the totals, cost and problems of one session or many", True)
    summary.add_argument(
        "more",
        metavar="MORE",
        nargs="*",
        default=[],
        help="more logs, folders or quoted globs; LOG may be a glob too",
    )
    summary.add_argument("--json", action="store_true", help="print one JSON object")

    scan = bare("scan", "print the cost of many sessions by day, project or model")
    _add_logs(scan)
    scan.add_argument(
        "--by",
        action="extend",
        type=_groups,
        help=f"some of {', '.join(GROUPS)}, with commas between (default: day)",
    )
    scan.add_argument("--tz", metavar="ZONE", default="UTC", help="the IANA zone of the days (UTC)")

    search = bare("search", "print the records of many sessions whose whole text matches")
    search.add_argument("pattern", metavar="TEXT")
    _add_logs(search)
    search.add_argument("--regex", action="store_true", help="TEXT is a regular expression")
    search.add_argument("--case", action="store_true", help="tell capitals from small letters")
    search.add_argument("--no-redact", action="store_true", help="mask nothing, which is quicker")

    cache = bare("cache", "print where the cache is, and its size")
    cache.add_argument("--clear", action="store_true", help="empty it")

    report = command("report", "write one offline HTML file that holds only what the filters leave")
    _add_output(report)
    report.add_argument(
        "--format", choices=("html", "markdown"), help="by default Markdown for a name in .md, and else HTML"
    )
    size = report.add_mutually_exclusive_group()
    size.add_argument(
        "--max-total-chars",
        metavar="N",
        type=_room,
        help=f"cut Markdown to this size (default: {ISSUE_CHARS}, which fits a GitHub issue)",
    )
    size.add_argument("--full", action="store_true", help="cut nothing from Markdown")
    _add_filters(report)
    content = report.add_argument_group("content")
    content.add_argument("--title")
    content.add_argument("--note", help="Markdown for the reader")
    content.add_argument(
        "--include-inputs", action="store_true", help="add model inputs, which hold other records"
    )
    content.add_argument("--include-raw", action="store_true", help="add source events, which can too")
    content.add_argument("--theme", choices=("auto", "light", "dark"), default="auto")
    content.add_argument("--lang", choices=("en", "zh"), default="en")

    export = command("export", "write the whole session in a format that trajledger opens again")
    _add_output(export)
    export.add_argument(
        "--format",
        choices=("ndjson", "atif"),
        help="ndjson keeps everything (the default); atif is ATIF v1.7, for other tools",
    )
    args, rest = main.parse_known_args(arguments)
    if rest and arguments[0] == args.command:
        # A flag may stand between two paths, or before the first. This way alone loses a `--`.
        own = commands.choices[args.command]
        return own.parse_intermixed_args(arguments[1:], argparse.Namespace(command=args.command))
    return main.parse_args(arguments) if rest else args


def _add_logs(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "logs", metavar="LOG", nargs="*", help="logs, folders or quoted globs (default: the usual folders)"
    )
    command.add_argument("--format", choices=("table", "csv", "json"), default="table")
    command.add_argument("--no-cache", action="store_true", help="keep nothing of the logs")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _groups(text: str) -> list[str]:
    if not {*_names(text)} <= {*GROUPS, *GROUPS.values()}:
        raise argparse.ArgumentTypeError(f"must be some of {', '.join(GROUPS)}, not {text!r:.80}")
    return _names(text)


def _room(text: str) -> int:
    if not text.isdecimal() or int(text) < LEAST_TOTAL_CHARS:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least {LEAST_TOTAL_CHARS}")
    return int(text)


def _add_output(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="the file to write, or - for standard output"
    )
    command.add_argument("--annotations", metavar="FILE", help="a team's file of them, in place of your own")
    redaction = command.add_mutually_exclusive_group()
    redaction.add_argument(
        "--redact", metavar="REGEX", action="append", help="mask this too; may be repeated"
    )
    redaction.add_argument(
        "--no-redact", action="store_true", help="mask nothing, not even keys and passwords"
    )
    command.add_argument("--mask-home", action="store_true", help="mask the names of home folders too")
    command.add_argument("--mask-emails", action="store_true", help="mask e-mail addresses too")


def _add_filters(command: argparse.ArgumentParser) -> None:
    filters = command.add_argument_group("filters")
    filters.add_argument("--agent", metavar="ID", help="'main', or a sub-agent's id or label (default: all)")
    filters.add_argument(
        "--kinds",
        action="extend",
        type=_names,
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
