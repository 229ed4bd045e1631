"""Gives a new file or folder the readers of an old file, and no others."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

_ACCESS_LIST = "system.posix_acl_access"


def copy_access(old: Path, new: Path) -> None:
    """Until this is called, `new` must be open to its owner alone."""
    if sys.platform == "win32":
        # It has no modes: a file takes its folder's rules.
        return
    facts = old.stat()
    # Only root may give a file away, and anyone may give it to a group of theirs.
    for owner in (facts.st_uid, -1):
        with suppress(OSError):
            os.chown(new, owner, facts.st_gid)
            break
    mode = stat.S_IMODE(facts.st_mode) & 0o777
    if new.stat().st_gid != facts.st_gid or not _copy_access_list(old, new):
        # The bits for the group and for others would now speak of other people.
        mode &= 0o744 if mode & 0o044 == 0o044 else 0o700
    if new.is_dir():
        mode |= 0o700 | (mode & 0o044) >> 2
    # Some file systems have no modes to set.
    with suppress(OSError):
        new.chmod(mode)


def _copy_access_list(old: Path, new: Path) -> bool:
    if sys.platform == "linux":
        # The folder may have handed one down.
        with suppress(OSError):
            os.removexattr(new, _ACCESS_LIST)
        entries = None
        with suppress(OSError):
            entries = os.getxattr(old, _ACCESS_LIST)
        try:
            if entries:
                os.setxattr(new, _ACCESS_LIST, entries)
        except OSError:
            return False
    return True
