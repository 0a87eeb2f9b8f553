"""What `evaluate` returns."""

from typing import TYPE_CHECKING, Any

from oncorigin.engine.errors import check_choice
from oncorigin.models.details import Json

if TYPE_CHECKING:
    import polars as pl

SETTING = ("rate", "rate_known", "tumour_fraction", "depth")  # what tells the rows of `results` apart
_TABLES = ("results", "by_size", "subgroups", "unknown_types", "plasma_grid")
_TABLES_OF_A_RESULT = ("per_type", "per_tissue", "calibration")


def flat(result: Json) -> Json:
    """A result's single numbers."""
    return {key: value for key, value in result.items() if not isinstance(value, list | dict)}


class Evaluation(dict[str, Any]):
    """A dictionary of what `metrics.json` holds."""

    def __repr__(self) -> str:
        scores = [result["accuracy"] for result in self["results"] if not result["rate_known"]]
        span = f"{min(scores):.3f} to {max(scores):.3f} in {len(scores)} settings" if scores[1:] else f"{scores[0]:.3f}"
        return f"<Evaluation on {self['samples']:,} samples: accuracy by {self['level']} {span}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would print a dictionary's every item."""
        printer.text(repr(self))

    def to_polars(self, table: str = "results") -> pl.DataFrame:
        """One of the tables as a frame.

        Parameters
        ----------
        table
            `results`, `per_type`, `per_tissue`, `calibration`, `by_size`, `subgroups`, `unknown_types` or
            `plasma_grid`.

        >>> oncorigin.evaluate(model, cohort, rates=[0.1, 1]).to_polars()["rate"].to_list()
        [0.1, 0.1, 1.0, 1.0]
        """
        import polars as pl

        table = check_choice("the table", table, _TABLES + _TABLES_OF_A_RESULT)
        if table in _TABLES:
            rows = self[table]
        else:
            rows = [
                {key: own[key] for key in SETTING if key in own} | row for own in self["results"] for row in own[table]
            ]
        return pl.DataFrame(list(map(flat, rows)), infer_schema_length=None).drop("curve", strict=False)
