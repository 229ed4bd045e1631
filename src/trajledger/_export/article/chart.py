"""An Altair chart, with only the columns that it draws."""

from html import escape
from typing import Any

import altair as alt
import msgspec
import pandas as pd
from altair.utils.data import to_values

from ..._analysis.charts.offline import picture_of
from ..._analysis.words import say
from ..._errors import OptionError
from ..chunks import write_element
from ..tables import NAME_COLUMNS, TableRedactor
from .drawn import ALL, drawn_columns, has_images
from .frames import masked_frame
from .part import Draft, Part

_MOST_PICTURED_ROWS = 10_000
_ADVICE = "Pass alt.Chart() a DataFrame."


class Chart(Part):
    def __init__(self, chart: Any) -> None:
        self._spec, sources = _spec_of(chart)
        # By the name that the spec then has for it: a table, and what is read from it.
        self._data: dict[str, tuple[pd.DataFrame, set[str]]] = {}
        names: dict[int, str] = {}
        for data, columns in drawn_columns(self._spec):
            if "url" in data:
                raise OptionError(
                    f"A report fetches nothing, and this chart has its data at a URL. {_ADVICE}"
                )
            if (source := data.pop("values", None)) is None and "name" not in data:
                continue
            source = sources.get(data["name"], []) if source is None else source
            data["name"] = name = names.setdefault(id(source), f"rows-{len(names)}")
            sources[f"held {name}"] = source
            if name not in self._data:
                self._data[name] = _frame(source), set()
            self._data[name][1].update(columns)
        self.tables = [frame for frame, _ in self._data.values()]

    def search(self, masks: TableRedactor) -> None:
        _masked(self._spec, masks)
        for frame in self.tables:
            masked_frame(frame, masks)

    def html(self, draft: Draft) -> str:
        spec = _masked(self._spec, draft.masks)
        rows = {name: _rows(frame, columns, draft.masks) for name, (frame, columns) in self._data.items()}
        links = {name: draft.links.of_rows(frame) for name, (frame, _) in self._data.items()}
        opens = {name: [each[0] if each else None for each in own] for name, own in links.items() if any(own)}
        title, *notes = _take_title(spec) or [""]
        content = msgspec.json.encode({"spec": spec | {"datasets": rows}, "opens": opens}, enc_hook=str)
        draft.charts += 1
        write_element(draft.data, f"chart-{draft.charts}-spec", content)

        # Pictures could be fetched for an image mark.
        is_pictured = sum(map(len, rows.values())) <= _MOST_PICTURED_ROWS and not has_images(spec)
        still = f'<p class="aside">{say("With JavaScript on, a chart is drawn here.")}</p>'
        if is_pictured and (picture := picture_of(msgspec.json.decode(content)["spec"])):
            size = f'width="{picture.width}" height="{picture.height}"'
            still = f'<img src="data:image/png;base64,{picture.base64}" {size} alt="{escape(title)}">'
        caption = f"<b>{escape(title)}</b>" + "".join(f" <span>{escape(each)}</span>" for each in notes)
        return (
            f'<figure class="chart" id="chart-{draft.charts}" data-opens="{say("Click to open in view {}")}">'
            + f"<figcaption>{caption}</figcaption>" * bool(title)
            + f'<div class="scroller" tabindex="0"><div class="still">{still}</div></div></figure>'
        )


def _spec_of(chart: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The spec, and its data by name. Altair's own way would convert every column, and refuse many rows."""
    frames: dict[str, Any] = {}

    def named(data: Any) -> dict[str, str]:
        frames[f"frame {id(data)}"] = data
        return {"name": f"frame {id(data)}"}

    alt.data_transformers.register(__name__, named)
    try:
        with alt.data_transformers.enable(__name__):
            spec = chart.to_dict(context={"pre_transform": False})
    finally:
        alt.data_transformers.register(__name__, None)
    sources = frames | spec.pop("datasets", {})
    kept = {name: value for name, value in spec.items() if name not in ("$schema", "usermeta")}
    # A copy, which shares nothing with the chart.
    return msgspec.json.decode(msgspec.json.encode(kept, enc_hook=str)), sources


def _frame(source: Any) -> pd.DataFrame:
    # Of Arrow or Polars.
    source = (
        source.to_pandas()
        if hasattr(source, "to_pandas") and not isinstance(source, pd.DataFrame)
        else source
    )
    if isinstance(source, pd.DataFrame):
        return source.copy()
    rows = source if isinstance(source, list | str | dict) else to_values(source)["values"]
    if not isinstance(rows, list):
        raise OptionError(f"This chart's data is no table, so its columns cannot be told apart. {_ADVICE}")
    # Vega-Lite names a bare value so.
    rows = [each if isinstance(each, dict) else {"data": each} for each in rows]
    return pd.DataFrame(rows, index=range(len(rows)), dtype=object)


def _rows(frame: pd.DataFrame, wanted: set[str], masks: TableRedactor) -> Any:
    drawn = [at for at, name in enumerate(frame) if ALL in wanted or str(name) in wanted]
    if not drawn:
        return [{}] * len(frame)
    # Beside a `value`, these may say that it is a secret.
    has_values = any(str(frame.columns[at]).lower() == "value" for at in drawn)
    naming = [at for at, name in enumerate(frame) if has_values and name in NAME_COLUMNS and at not in drawn]
    safe = masked_frame(frame.iloc[:, drawn + naming], masks).iloc[:, : len(drawn)]
    return to_values(safe.rename(columns=str))["values"]


def _masked(value: Any, masks: TableRedactor, name: str = "") -> Any:
    if isinstance(value, dict):
        safe = {masks.text(key): _masked(each, masks, key) for key, each in value.items()}
        # That name is ours, and ties the spec to its rows.
        return safe | {"name": value["name"]} if name == "data" and "name" in value else safe
    if isinstance(value, list):
        return [_masked(each, masks, name) for each in value]
    return masks.redactor.field(name, masks.text(value)) if isinstance(value, str) else value


def _take_title(spec: dict[str, Any]) -> list[str]:
    """The title and the lines below it. As the page's own text, they wrap on a phone."""
    title = spec.get("title")
    parts: tuple[Any, Any] = (
        (title.get("text"), title.get("subtitle", [])) if isinstance(title, dict) else (title, [])
    )
    if not parts[0] or not all(isinstance(each, str | list) for each in parts):
        return []
    del spec["title"]
    text, notes = ([each] if isinstance(each, str) else each for each in parts)
    return [" ".join(text), *notes]
