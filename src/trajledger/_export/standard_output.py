"""An export that goes to a pipe or a terminal."""

import io
import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# In UTF-8: the control characters that JSON leaves bare, and those that reverse the direction of text.
_UNSAFE = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]")


class StandardOutput(io.BytesIO):
    """It holds nothing back. Only JSON can hold what a terminal would obey, and there it can be escaped."""

    def write(self, data: "ReadableBuffer", /) -> int:
        given = bytes(data)
        sys.stdout.buffer.write(_UNSAFE.sub(_escaped, given) if sys.stdout.isatty() else given)
        return len(given)


def _escaped(match: re.Match[bytes]) -> bytes:
    return rb"\u%04x" % ord(match[0].decode())
