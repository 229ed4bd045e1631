"""Pictures for the inspector."""

import base64

# By content, and raster formats only: an SVG could carry script, whatever the log calls it.
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def raster_kind(image: bytes) -> str | None:
    return next((kind for start, kind in _SIGNATURES.items() if image.startswith(start)), None)


def data_url(image: bytes | None) -> str | None:
    kind = raster_kind(image or b"")
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}" if image and kind else None
