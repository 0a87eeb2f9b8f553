"""The one kind of page that every report is: headings, text, tables and figures, in a single file."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import resources
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from oncorigin import __version__
from oncorigin.engine.io.tsv import Record, write_records

STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "oncorigin",
    "text.parse_math": False,  # users' names may hold dollar signs
}
_MOST_ROWS_SHOWN = 250


@cache
def _template() -> jinja2.Template:
    text = (resources.files(__package__) / "page.html").read_text("utf-8")
    return jinja2.Environment(autoescape=True, trim_blocks=True).from_string(text)


def percent(rate: float) -> str:
    return f"{rate * 100:g}%"


def _shown(column: str, value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if column == "rate":
            return percent(value)
        return f"{value:.1e}" if 0 < abs(value) < 0.0005 else f"{value:,.{0 if value >= 100 else 3}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


class Page:
    """With `backed`, each table and figure also leaves its numbers in a TSV file beside the page."""

    def __init__(self, title: str, folder: Path, backed: bool = True) -> None:
        self.title, self.folder, self._backed = title, folder, backed
        self._parts: list[dict[str, object]] = []

    def heading(self, text: str) -> None:
        self._parts.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._parts.append({"kind": "text", "text": text})

    def verdict(self, text: str, detail: str, doubt: bool) -> None:
        self._parts.append({"kind": "verdict", "text": text, "detail": detail, "doubt": doubt})

    def links(self, links: Sequence[tuple[str, str]]) -> None:
        self._parts.append({"kind": "links", "links": links})

    def _back(self, name: str, records: Sequence[Record]) -> str | None:
        if not self._backed:
            return None
        (self.folder / "tables").mkdir(exist_ok=True)
        write_records(self.folder / (file := f"tables/{name}.tsv"), records)
        return file

    def table(
        self,
        name: str,
        records: Sequence[Record],
        caption: str,
        columns: Mapping[str, str] | None = None,
        most: int = _MOST_ROWS_SHOWN,
    ) -> None:
        """`columns` maps the keys to show to their headings; by default all are shown."""
        columns = columns or {key: key.replace("_", " ") for key in records[0]}
        numbers = {key for record in records[:most] for key, value in record.items() if type(value) in (int, float)}
        self._parts.append(
            {
                "kind": "table",
                "header": [(heading, key in numbers) for key, heading in columns.items()],
                "rows": [[_shown(key, record.get(key)) for key in columns] for record in records[:most]],
                "caption": caption + f" The first {most} rows are shown." * (len(records) > most),
                "file": self._back(name, records),
            }
        )

    def figure(self, name: str, records: Sequence[Record], caption: str, draw: Callable[[], Figure]) -> None:
        image = io.StringIO()
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
            draw().savefig(image, format="svg", dpi=160, metadata={"Date": None})
        drawing = re.sub(r"[\x00-\x08\x0b-\x1f]", "", image.getvalue())  # XML has no control characters
        encoded = base64.b64encode(drawing.encode()).decode()
        self._parts.append({"kind": "figure", "image": encoded, "caption": caption, "file": self._back(name, records)})

    def write(self, name: str = "report.html") -> None:
        html = _template().render(title=self.title, parts=self._parts, version=__version__)
        (self.folder / name).write_text(html, "utf-8")
