"""What a shell command is for, by its words alone."""

import re
from functools import lru_cache

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|<<-?\s*['"]?\w+[\s\S]*|#(?<!\S#).*""")
_REDIRECT = re.compile(r"(?<!\S)[\d&]?>>?\s*&?\S+|\\\r?\s")
_PIPELINES = re.compile(r"&&|\|\||;|\n")
_PREFIX = re.compile(r"[\s({]*(?:(?:\w+=\S*|time|sudo|env|timeout\s+\S+|do|then)(?:\s+|$))*")
_GIT_OPTIONS = re.compile(r"^git(?: -[Cc] \S+| --no-pager)+")
_INSTANT = re.compile(
    r"(?:cd|ls|pwd|echo|printf|cat|head|tail(?!.* -[fF])|wc|mkdir|touch|chmod|mv|ln|which|export|set|true"
    r"|sed|awk|tr|sort|uniq|cut|jq|rm(?!.* -\w*[rR])|grep(?!.* -\w*[rR])"
    r"|git (?:add|status|diff|log|show|branch|rev-parse|rev-list|check-ignore|restore|rm|mv))(?: |$)"
)
_SETUP = re.compile(
    r"(?:cd|export|set|source|\.|echo|mkdir|for|if|done|fi|else|\}|Write-(?:Host|Output))(?: |$)"
)
_LEADING_SETUP = re.compile(r"""\A(?:(?:cd |\w+=)(?:"[^"`(]*"|[^\s"'`(;&|]+) *(?:&&|;|\n)\s*)+""")
_WORD = re.compile(r"[a-z][a-z:_-]{0,24}")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|(?:ba|z)?sh")
# These only start what the next word names.
_RUNNERS = ("run", "exec", "-m", "uv", "npx", "poetry", "pr", "compose")
_PATIENT = re.compile(
    r"\b(?:sleep \d|watch\b|wait\b|monitor\b|tail\b[^|]* -[fF]\b)|--follow\b", re.IGNORECASE
)
_SLEEPS = re.compile(r"\bsleep \d\d")
_CHECK = re.compile(r"test|spec\b|jest|mocha|check|verify|\b(?:tox|nox|ci|mvn|gradlew?)\b|^make$")
_CHECK_CUES = re.compile(r"test|spec|jest|mocha|check|verify|tox|nox|ci\b|mvn|gradle|make")
_TESTS = re.compile(r"test|spec\b|jest|mocha")
_BUILD = re.compile(r"build|install|compile|lint")
_BRIEF = re.compile(r"(?:git(?! clone)|find|grep|rg|du|curl|psql|mysql|sqlite3)(?: |$)")
_LOOKS = re.compile(r"(?:rg|grep|find|test|\[|command|type|diff|ps|pgrep|lsof|git (?:grep|config))(?: |$)")
_RANGE = r"""(?:sed -n ['"]?[\d,;p$]+['"]?|(?:head|tail)(?: -n)?(?: [-+]?\d+)?)"""
_SHOWS = re.compile(
    rf"""(?:{_RANGE}|cat(?: -n)?|nl(?: -ba)?|Get-Content) ([\w./~][\w./~@+\\:-]*|'[^'*]+'|"[^"$*]+")"""
    rf"(?: \| {_RANGE})*"
)
_CALLS_TOOLS = re.compile(r"\btools\.(?:exec_command|write_stdin)\(\{")
_COMMAND = re.compile(r"""\bcmd"?:\s*"((?:[^"\\]|\\.)*)""")
_COMMITS = re.compile(r"git (?:commit|push)\b|gh pr create\b")
_RESTORES = re.compile(r"git (?:checkout(?: HEAD)? --|restore(?!.* --staged)) (.+)")


@lru_cache(maxsize=4096)
def _pipelines(command: str) -> list[list[str]]:
    """The simple commands of each, without their quoted text, redirections and variables."""
    bare = _QUOTED.sub("''", command)
    bare = _REDIRECT.sub(" ", bare) if ">" in bare or "\\" in bare else bare
    pipelines = ([_simple(each) for each in line.split("|")] for line in _PIPELINES.split(bare))
    return [each for each in pipelines if each[0]]


def _simple(command: str) -> str:
    words = " ".join(_PREFIX.sub("", command, 1).split())
    return _GIT_OPTIONS.sub("git", words) if words.startswith("git -") else words


def work_of(command: str) -> str:
    """Without what only prepares for it or filters its output. Equal ones should take about as long."""
    return "; ".join(first for first, *_ in _pipelines(command) if not _SETUP.match(first))


def without_setup(command: str) -> str:
    """As typed, from after the `cd` and the variables that would fill a title."""
    return _LEADING_SETUP.sub("", command, 1)


def stem_of(command: str) -> str:
    """Its main program and subcommand, such as `npm run build`, which mean the same in any session."""
    parts = work_of(command).split("; ")
    # Its hooks take the time, with or without a push after it.
    if any(part.startswith("git commit") for part in parts):
        return "git commit"
    program, *words = next((p for p in reversed(parts) if not _INSTANT.match(p)), parts[0]).split() or [""]
    stem = [program.rpartition("/")[2]]
    for word in words[:4]:
        if _INTERPRETER.fullmatch(stem[-1]) and "." in word:
            return " ".join([*stem, word.rpartition("/")[2]])
        if not (word == "-m" or _WORD.fullmatch(word)) or (len(stem) > 1 and stem[-1] not in _RUNNERS):
            break
        stem.append(word)
    return " ".join(stem)


def is_instant(command: str) -> bool:
    """It plainly cannot take long."""
    parts = [each for pipeline in _pipelines(command) for each in pipeline]
    return bool(parts) and "$(" not in command and all(map(_INSTANT.match, parts))


def only_looks(command: str) -> bool:
    """Its exit code may say only that something is not there."""
    stem = stem_of(command)
    return bool(_INSTANT.match(stem) or _LOOKS.match(stem))


def polls(command: str) -> bool:
    """Its exit code is the state of something else, such as checks that are still running."""
    return "gh " in command and stem_of(command).startswith(("gh pr checks", "gh run"))


def command_in(script: str) -> str:
    """The first command of a script that calls Codex's tools, or none if it has none. Any other is itself."""
    if "tools." not in script or not _CALLS_TOOLS.search(script):
        return script
    found = _COMMAND.search(script)
    return found[1].replace('\\"', '"').replace("\\n", "\n") if found else ""


def file_shown(command: str) -> str | None:
    """The one file that it prints, whole or in part."""
    found = _SHOWS.fullmatch(command)
    return found and found[1].strip("'\"")


def waits_on_purpose(command: str) -> bool:
    # A sleep may be in quotes, for another machine to run.
    return bool(_SLEEPS.search(command)) or any(
        _PATIENT.search(each) for pipeline in _pipelines(command) for each in pipeline
    )


def may_run_tests(command: str) -> bool:
    return bool(_CHECK_CUES.search(command)) and any(_is_check(first) for first, *_ in _pipelines(command))


def runs_tests(command: str) -> bool:
    """By its name, as opposed to a check that may be a linter's."""
    return any(_is_check(first) and _TESTS.search(first) for first, *_ in _pipelines(command))


def is_long_by_nature(command: str) -> bool:
    return may_run_tests(command) or bool(_BUILD.search(work_of(command)))


def is_brief_by_nature(command: str) -> bool:
    return bool(command) and all(_BRIEF.match(p) or _INSTANT.match(p) for p in work_of(command).split("; "))


def hides_exit_code(command: str) -> bool:
    """Another command comes after its tests, and gives the exit code."""
    return "|" in command or ";" in command or "\n" in command.strip()


def commits(command: str) -> bool:
    may_commit = "commit" in command or "push" in command or "create" in command
    return may_commit and any(_COMMITS.match(first) for first, *_ in _pipelines(command))


def restored_paths(command: str) -> list[str]:
    """Those whose changes it throws away."""
    if "checkout" not in command and "restore" not in command:
        return []
    found = (_RESTORES.match(first) for first, *_ in _pipelines(command))
    return [path for each in found if each for path in each[1].split() if not path.startswith("-")]


def _is_check(simple: str) -> bool:
    is_other = _INSTANT.match(simple) or simple.startswith(("git ", "gh ", "grep ", "rg ", "find "))
    return not is_other and bool(_CHECK.search(simple))
