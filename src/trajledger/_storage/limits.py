"""The limit on how far a compressed file may expand."""

from .._errors import TrajledgerError

MAX_EXPANSION = 500
ALWAYS_ALLOWED_BYTES = 256 * 2**20


def check_expansion(name: str, unpacked: int, packed: int) -> None:
    if unpacked > ALWAYS_ALLOWED_BYTES and unpacked > MAX_EXPANSION * packed:
        raise TrajledgerError(
            f"{name} expands to more than {MAX_EXPANSION} times its size, which is over the limit. "
            "If you trust it, unpack it and open the result."
        )
