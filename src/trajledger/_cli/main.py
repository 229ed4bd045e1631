"""Runs a command. Whatever it prints has had its terminal escapes removed."""

import io
import json
import os
import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence

import pandas as pd

from .._analysis.words import counted
from .._errors import OptionError, TrajledgerError
from .._export import sharing
from .._export.endings import Format, check_ending, format_named_by
from .._export.files import Export
from .._export.redaction import Personal, Redact, Redactor
from .._export.report import ReportOptions
from .._export.standard_output import StandardOutput
from .._model.text import one_line
from .._readers.choice import SeveralSessionsError
from .._readers.registry import usual_folders
from .._store.whole import Whole
from .._view import options
from .._view.layout import Layout
from .._view.state import ALL_AGENTS, ALL_BRANCHES
from . import many
from .arguments import parsed
from .opening import One, one_or_many, one_session
from .scan_summary import scan_summary_of, scan_summary_text
from .summary import summary_of, summary_text

_LISTED_FILE = re.compile(r"\n  (\S+)  \S+\.json\w*$", re.MULTILINE)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write JSON and CSV to a pipe in its own code page.
        is_data = not sys.stdout.isatty() and "PYTHONIOENCODING" not in os.environ
        sys.stdout.reconfigure(encoding="utf-8" if is_data else None, errors="backslashreplace")
    args = parsed(sys.argv[1:] if arguments is None else arguments)
    try:
        said = _run(args)
        sys.stdout.flush()
        print(said, file=sys.stderr if getattr(args, "output", None) == "-" else sys.stdout, flush=True)
    except TrajledgerError as error:
        # On one line, a list of sessions is readable only without their files.
        is_list = isinstance(error, SeveralSessionsError)
        cause = one_line(_LISTED_FILE.sub(r" \1", str(error)) if is_list else str(error))
        cause = cause.replace("session= ", "--session ").replace("tl.scan", "`trajledger summary`")
        print(f"trajledger: {cause}", file=sys.stderr)
        return 2 if isinstance(error, OptionError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _run(args: Namespace) -> str:
    if args.command == "summary":
        return _summary(args)
    if args.command == "cache":
        return many.cache(args)
    if args.command in ("scan", "search"):
        return _of_many(args)
    written, redact, whole = _format(args), _redaction(args), one_session(args)
    output = StandardOutput() if args.output == "-" else args.output
    if args.command == "export":
        write = sharing.to_atif if written == "atif" else sharing.to_ndjson
        return one_line(repr(write(whole.snapshot(), output, redact)))
    return one_line(repr(_report(args, whole, written, output, redact)))


def _of_many(args: Namespace) -> str:
    """What may make the answer incomplete goes to standard error, so that data stays data."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        said, runs = (many.spending if args.command == "scan" else many.hits)(args)
    notes = [
        str(each.message).partition(" Pass ")[0] for each in caught if issubclass(each.category, UserWarning)
    ]
    if problems := len(runs.problems):
        notes.append(f"The logs have {counted(problems, 'problem')}, which `trajledger summary` lists.")
    if not args.logs and runs.sessions.empty:
        notes.append(_nothing_found())
    for note in notes:
        _tell(note)
    return said


def _nothing_found() -> str:
    return f"No session is in {', '.join(map(str, usual_folders()))}. Pass a folder of logs."


def _tell(note: str) -> None:
    print(f"trajledger: {one_line(Redactor().text(note))}", file=sys.stderr)


def _redaction(args: Namespace) -> Redact:
    more = [
        *(args.redact or ()),
        *[Personal.HOME_FOLDERS] * args.mask_home,
        *[Personal.EMAILS] * args.mask_emails,
    ]
    if args.no_redact and more:
        raise OptionError("--no-redact masks nothing, so it cannot go with --mask-home or --mask-emails.")
    return more or not args.no_redact


def _format(args: Namespace) -> Format:
    """Before the log is read, which can take long."""
    named = format_named_by(args.output)
    if args.command == "export" and named in ("html", "markdown"):
        raise OptionError("export writes NDJSON or ATIF. For HTML or Markdown, use `trajledger report`.")
    if args.command == "report" and named in ("ndjson", "atif"):
        raise OptionError("report writes HTML or Markdown. For NDJSON or ATIF, use `trajledger export`.")
    if named == "atif" and args.format is None:
        raise OptionError("A .json file is no NDJSON. Pass --format atif, or a name that ends in .ndjson.")
    written: Format = args.format or named or ("html" if args.command == "report" else "ndjson")
    check_ending(args.output, written)
    if written == "html" and args.max_total_chars is not None:
        raise OptionError("--max-total-chars is for Markdown. An HTML report is never cut.")
    return written


def _summary(args: Namespace) -> str:
    source = one_or_many(args)
    if isinstance(source, One):
        summary, text_of = summary_of(source.whole.tables(), source.unread), summary_text
    else:
        summary, text_of = scan_summary_of(source, lists_all=args.json), scan_summary_text
        if args.log is None and source.sessions.empty:
            _tell(_nothing_found())
    return json.dumps(summary, indent=2) if args.json else text_of(summary)


def _time_range(args: Namespace, whole: Whole) -> tuple[pd.Timestamp, pd.Timestamp]:
    """An end that is not given is the session's own."""

    def time(flag: str) -> pd.Timestamp:
        try:
            return options.utc_time(getattr(args, flag), tz)
        except (ValueError, OverflowError):
            raise OptionError(f"--{flag} must be a date and time such as 2026-10-01T09:16Z.") from None

    tz = options.checked("tz", args.tz, whole, None)
    given = [time(flag) for flag in ("start", "end") if getattr(args, flag)]
    if given != sorted(given):
        raise OptionError("--start is after --end.")
    records = whole.tables().records
    times = [*given, *pd.concat([records["start"], records["end"]]).agg(["min", "max"]).dropna()]
    return given[0] if args.start else min(times), given[-1] if args.end else max(times)


def _report(
    args: Namespace, whole: Whole, written: Format, output: sharing.Destination, redact: Redact
) -> Export:
    traits = {
        name: getattr(args, name) for name in ("theme", "lang", "tz", "kinds", "query", "failures_only")
    }
    traits["agent"] = args.agent or (None if args.state else ALL_AGENTS)
    traits["branch"] = None if args.state else ALL_BRANCHES
    if args.start or args.end:
        traits["time_range"] = _time_range(args, whole)
    state = options.initial_state(whole, traits, args.state)
    layout = Layout(whole.snapshot(), state.filters, state.folds)
    content = ReportOptions(args.title, args.note, args.include_inputs, args.include_raw)
    if written == "html":
        return sharing.to_html(layout, state, output, content, redact)
    room = None if args.full else args.max_total_chars or sharing.ISSUE_CHARS
    return sharing.to_markdown_file(layout, output, content, room, redact)
