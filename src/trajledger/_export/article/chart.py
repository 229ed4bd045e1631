"""An Altair chart, with only the rows and columns that it can draw."""

from html import escape
from typing import Any, NamedTuple, cast

import altair as alt
import msgspec
import pandas as pd
from altair.utils.data import to_values

from ..._analysis.charts.offline import picture_of
from ..._analysis.words import say
from ..._errors import OptionError
from ..report.chunks import write_element
from ..table_redactor import NAME_COLUMNS, TableRedactor
from .chart_filters import passing_rows
from .drawn import Node, Path, drawn_paths, has_filters, has_images, part_of, paths_below
from .frames import masked_frame
from .part import Draft, Part

_MOST_PICTURED_ROWS = 10_000
_ADVICE = "Pass alt.Chart() a DataFrame."


class _Dataset(NamedTuple):
    frame: pd.DataFrame
    # What the spec reads from its rows.
    paths: set[Path]


class Chart(Part):
    def __init__(self, chart: Any) -> None:
        self._spec, sources = _spec_of(chart)
        # By the name that the spec then has for it.
        self._datasets: dict[str, _Dataset] = {}
        names: dict[object, str] = {}
        for data, paths in drawn_paths(self._spec):
            if "url" in data:
                raise OptionError(
                    f"A report fetches nothing, and this chart has its data at a URL. {_ADVICE}"
                )
            inline, given = data.pop("values", None), data.get("name")
            if inline is None and given is None:
                continue
            data["name"] = name = names.setdefault(
                given if inline is None else id(data), f"rows-{len(names)}"
            )
            if name not in self._datasets:
                source = sources.get(given or "", []) if inline is None else inline
                self._datasets[name] = _Dataset(_frame(source), set())
            self._datasets[name].paths.update(paths)
        self.tables = [each.frame for each in self._datasets.values()]

    def search(self, masks: TableRedactor) -> None:
        _masked(self._spec, masks)
        for frame in self.tables:
            masked_frame(frame, masks)

    def html(self, draft: Draft) -> str:
        spec = _masked(self._spec, draft.masks)
        shown = {name: self._shown(name) for name in self._datasets}
        rows = {name: _rows(dataset, draft.masks) for name, dataset in shown.items()}
        links = {name: draft.links.of_rows(dataset.frame) for name, dataset in shown.items()}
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

    def _shown(self, name: str) -> _Dataset:
        """The filters run before redaction, which would make different values equal."""
        dataset = self._datasets[name]
        if not has_filters(self._spec):
            return dataset
        rows = _plain_json(_rows(dataset, TableRedactor(False, [])))
        return dataset._replace(frame=dataset.frame.iloc[passing_rows(self._spec, name, rows)])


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
    return _plain_json(kept), sources


def _plain_json(value: Any) -> Any:
    """A copy as the browser would get it, which shares nothing with the chart."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))


def _frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source.copy()
    if hasattr(source, "to_pandas"):
        # Of Arrow or Polars.
        return _frame(source.to_pandas())
    rows = source if isinstance(source, list | str | dict) else to_values(source)["values"]
    if not isinstance(rows, list):
        raise OptionError(f"This chart's data is no table, so its columns cannot be told apart. {_ADVICE}")
    # Vega-Lite names a bare value so.
    rows = [each if isinstance(each, dict) else {"data": each} for each in rows]
    return pd.DataFrame(rows, index=range(len(rows)), dtype=object)


def _rows(dataset: _Dataset, masks: TableRedactor) -> list[Node]:
    frame, paths = dataset
    drawn = [at for at, name in enumerate(frame) if paths_below(str(name), paths)]
    if not drawn:
        return [{}] * len(frame)
    # Beside a `value`, these may say that it is a secret.
    has_values = any(str(frame.columns[at]).lower() == "value" for at in drawn)
    naming = [at for at, name in enumerate(frame) if has_values and name in NAME_COLUMNS and at not in drawn]
    safe = masked_frame(frame.iloc[:, drawn + naming], masks).iloc[:, : len(drawn)]
    for at, (_, column) in enumerate(safe.items()):
        # After redaction, since a field that goes may be the one that tells of a secret.
        fields = paths_below(str(frame.columns[drawn[at]]), paths)
        if column.dtype == object and () not in fields:
            safe.isetitem(at, pd.Series([part_of(each, fields) for each in column], dtype=object).array)
    return cast(list[Node], to_values(safe.rename(columns=str))["values"])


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
