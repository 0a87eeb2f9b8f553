"""A user's block from a polars expression."""

from __future__ import annotations  # for `inspect` and notebooks: some are of modules that load later

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.features.block import Block
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.table import VariantTable

if TYPE_CHECKING:
    import polars as pl

_MANY_VARIANTS = 1000  # among fewer, a rule may well match none


class Expression(Block):
    """Count variants by a polars expression over the columns of `Cohort.variants()`. It runs once, not for each draw.

    Parameters
    ----------
    name
        The block's name.
    expression
        True or false for each variant, which makes one column called `name`; or with `columns`, each variant's
        column, and null for none.
    columns
        The values that the expression can give, in the order of the columns.

    >>> import polars as pl
    >>> Expression("subclonal", pl.col("allele_fraction") < 0.1).columns(None)
    ('subclonal',)
    >>> Expression("sex chromosomes", pl.when(pl.col("chrom").is_in(["X", "Y"])).then("chrom"), ["X", "Y"]).width(None)
    2
    """

    def __init__(self, name: str, expression: pl.Expr, columns: Sequence[object] | None = None) -> None:
        self.name, self.expression = name, expression
        self.values = None if columns is None else tuple(map(str, columns))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Expression):
            return False
        return (self.name, self.values) == (other.name, other.values) and self.expression.meta.eq(other.expression)

    __hash__ = Block.__hash__

    def settings(self) -> dict[str, object]:
        """Only text that identifies the expression: polars' own stored form can hold pickled code."""
        return {"expression": str(self.expression), "columns": self.values}

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return self.values or (self.name,)

    def assign(self, variants: VariantTable) -> Integers:
        import polars as pl

        try:
            result = variants.to_polars().select(self.expression)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"the block {self.name!r}: {str(error).splitlines()[0]}") from error
        if result.shape != (len(variants), 1):
            raise InputError(f"the block {self.name!r} must give shape ({len(variants)}, 1), and gave {result.shape}")
        values = result.to_series()
        if len(values) >= _MANY_VARIANTS and not (values.any() if values.dtype == pl.Boolean else values.count()):
            log.warning("The block %r counts no variant; `cohort.variants()` shows how values are spelled", self.name)
        if self.values is None:
            if values.dtype != pl.Boolean:
                raise InputError(f"the block {self.name!r} gives {values.dtype}, not true or false, so needs `columns`")
            return values.fill_null(False).to_numpy().astype(np.int8) - 1
        values = values.cast(pl.String)
        if strangers := set(values.drop_nulls().unique()) - set(self.values):
            raise InputError(f"the block {self.name!r} gives {name_some(sorted(strangers))}, not among its `columns`")
        numbers = {value: at for at, value in enumerate(self.values)}
        return values.replace_strict(numbers, default=-1, return_dtype=pl.Int32).to_numpy()
