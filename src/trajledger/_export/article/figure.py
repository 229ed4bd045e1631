"""Anything that can show itself as an image. An SVG's text is redacted, and pixels cannot be."""

import base64
import io
import re
import sys
from typing import Any
from xml.etree import ElementTree

from ..._analysis.words import say
from ..._errors import OptionError
from ..._model.text import without_escapes
from ..table_redactor import TableRedactor
from .part import Draft, Part

_SVG, _PNG = "image/svg+xml", "image/png"
_METHODS = {_SVG: "_repr_svg_", _PNG: "_repr_png_", "image/jpeg": "_repr_jpeg_"}
_NAMESPACE = "http://www.w3.org/2000/svg"
_GEOMETRY = ("d", "points", "transform")
# Numbers, the one-letter commands of a path, and the functions of a transform.
_ONLY_GEOMETRY = re.compile(
    r"(?>(?:[-+\d.,()\s]|matrix|translate|scale|rotate|skew[XY]|[ACEHLMQSTVZ](?![A-Z])|Z(?=M))*)",
    re.IGNORECASE,
)
_TEXT_CHUNKS = (b"tEXt", b"iTXt", b"zTXt", b"eXIf")
_PICTURE = re.compile(r"\s*data:image/(?:png|jpeg|gif|webp);base64,")


def figure_of(value: Any) -> Part | None:
    figure = getattr(value, "figure", value)
    if "matplotlib" in sys.modules and isinstance(figure, _matplotlib_figure()):
        drawing = io.StringIO()
        # As text, and not as the outlines of letters, so that it can be redacted.
        with sys.modules["matplotlib"].rc_context({"svg.fonttype": "none", "svg.image_inline": True}):
            figure.savefig(drawing, format="svg", bbox_inches="tight")
        return Drawing(drawing.getvalue())
    for kind, name in _METHODS.items():
        if content := _shown_by(value, name):
            return _figure(kind, content)
    bundle = _shown_by(value, "_repr_mimebundle_", include=list(_METHODS), exclude=None) or {}
    return next((_figure(kind, bundle[kind]) for kind in _METHODS if bundle.get(kind)), None)


def _matplotlib_figure() -> Any:
    return getattr(sys.modules.get("matplotlib.figure"), "Figure", ())


def _shown_by(value: Any, method: str, **options: Any) -> Any:
    """IPython's convention: the content, with or without metadata, or None."""
    shown = getattr(value, method)(**options) if callable(getattr(value, method, None)) else None
    return shown[0] if isinstance(shown, tuple) else shown


def _figure(kind: str, content: str | bytes) -> Part:
    if kind == _SVG:
        return Drawing(content if isinstance(content, str) else content.decode(errors="replace"))
    data = base64.b64decode(content) if isinstance(content, str) else bytes(content)
    return Picture(kind, _without_text(data) if kind == _PNG else data)


class Picture(Part):
    def __init__(self, kind: str, data: bytes) -> None:
        self._kind, self._data = kind, data

    def html(self, draft: Draft) -> str:
        draft.has_pixels = True
        return _image(self._kind, self._data)


class Drawing(Part):
    may_quote = True

    def __init__(self, svg: str) -> None:
        self._svg = without_escapes(svg).strip()
        try:
            ElementTree.fromstring(self._svg)
        except ElementTree.ParseError as error:
            raise OptionError(f"This figure's SVG cannot be read ({error}). Pass it as a PNG.") from None

    def search(self, masks: TableRedactor) -> None:
        self._masked(masks)

    def html(self, draft: Draft) -> str:
        root = self._masked(draft.masks)
        draft.has_pixels |= any(each.tag.endswith("image") for each in root.iter())
        return _image(_SVG, ElementTree.tostring(root, encoding="unicode").encode())

    def _masked(self, masks: TableRedactor) -> ElementTree.Element:
        """The parser drops comments."""
        root = ElementTree.fromstring(self._svg)
        if not root.tag.startswith("{"):
            root.set("xmlns", _NAMESPACE)
        for element in root.iter():
            is_lines = len(element) > 1 and all(_name(each) == "text" for each in element)
            if is_lines or _name(element) in ("text", "foreignObject"):
                _mask_across(element, masks)
            element.text, element.tail = (text and masks.text(text) for text in (element.text, element.tail))
            for name, value in element.items():
                if not (_is_geometry(name, value, masks) or _PICTURE.match(value)):
                    element.set(name, masks.text(value))
        return root


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _is_geometry(name: str, value: str, masks: TableRedactor) -> bool:
    """A pattern for digits would ruin coordinates, so only a secret that is known counts among them."""
    is_plain = name in _GEOMETRY and _ONLY_GEOMETRY.fullmatch(value) is not None
    return is_plain and not masks.redactor.has_known_secret(value)


def _mask_across(element: ElementTree.Element, masks: TableRedactor) -> None:
    """A secret may be spread over the pieces or the lines of one text. The first then gets all of it."""
    pieces = [piece.strip("\n") for piece in element.itertext() if piece.strip()]
    if len(pieces) > 1 and (safe := masks.text("".join(pieces))) != "".join(map(masks.text, pieces)):
        holder = next((each for each in element.iter() if (each.text or "").strip()), element)
        for each in element.iter():
            each.text, each.tail = None, each.tail if each is element else None
        holder.text = safe


def _without_text(png: bytes) -> bytes:
    """A PNG may carry words beside its pixels."""
    kept, at = [png[:8]], 8
    while at < len(png):
        end = at + 12 + int.from_bytes(png[at : at + 4])
        if png[at + 4 : at + 8] not in _TEXT_CHUNKS:
            kept.append(png[at:end])
        at = end
    return b"".join(kept)


def _image(kind: str, data: bytes) -> str:
    """In an `img`, an SVG runs no script and fetches nothing."""
    source = f"data:{kind};base64,{base64.b64encode(data).decode()}"
    return f'<figure class="picture"><img src="{source}" alt="{say("Figure")}"></figure>'
