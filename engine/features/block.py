"""What a block of features is. Each built-in one is a file in `blocks/`, and a user's own is made the same way."""

import dataclasses
import json
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import ClassVar, NamedTuple, Self

import numpy as np

from oncorigin.engine.arrays import Flags, Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.genome.stretches import Spans
from oncorigin.engine.variants.table import VariantTable

_CLASSES: dict[str, type[Block]] = {}


class Hits(NamedTuple):
    """Variant `variant[i]` counts for column `column[i]` of a block."""

    variant: Integers
    column: Integers


class Block(ABC):
    """Named columns, and a rule that says which of them each variant counts for.

    A subclass sets `name`, and has `columns` and `assign`. Its attributes are its settings, which are stored with
    cohorts and models: let them hold numbers, text and tuples, and never change. A frozen dataclass suits that.

    >>> class Strand(Block):
    ...     name = "strand"
    ...
    ...     def columns(self, genome):
    ...         return ["REF is A or G", "REF is C or T"]
    ...
    ...     def assign(self, variants):
    ...         return np.where(variants.is_indel, -1, variants.alleles // 4 % 2)
    """

    name: str
    needs_positions: ClassVar[bool] = True  # a cohort of spectra can fill only a block without this

    def __init_subclass__(cls) -> None:
        _CLASSES[cls.__name__] = cls

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and type(other) is type(self) and other.definition() == self.definition()

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<Block {self.name}>"

    @abstractmethod
    def columns(self, genome: Genome | None) -> Sequence[str]:
        """The names of the columns."""

    @abstractmethod
    def assign(self, variants: VariantTable) -> Integers | Hits:
        """Each variant's column, or -1 for none: as (variants,), as (variants, k) for up to k each, or as `Hits`."""

    def width(self, genome: Genome | None) -> int:
        return len(self.columns(genome))

    def known(self, variants: VariantTable) -> Flags:
        """Which samples can fill the block. For the others, a count of 0 is no evidence."""
        return np.ones(len(variants.edges), bool)

    def covered(self, assay: Assay) -> Flags | bool:
        """Which columns an assay could have seen a variant in."""
        return True

    def snv_spans(self, genome: Genome) -> Spans | None:
        """For a block in which place alone decides an SNV's columns, those regions: the sampler's fastest path.

        `assign` is then asked only if there are indels, and its answer counts only for them.
        """
        return None

    def difference(self, other: Self) -> str | None:
        """Why a cohort with the block `other` is taken to be the wrong one for a model with this, if it is."""
        return None

    def settings(self) -> dict[str, object]:
        """What is stored of the block: values that JSON can hold."""
        if not dataclasses.is_dataclass(self):
            return dict(vars(self))
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def definition(self) -> str:
        """The class and its settings as text, which tells one block of a name from another."""
        return json.dumps([type(self).__name__, self.settings()], default=_as_plain_value)

    @classmethod
    def from_settings(cls, settings: Mapping[str, object]) -> Self:
        return cls(**{name: as_tuples(value) for name, value in settings.items()})

    @classmethod
    def default(cls, genome: Genome | None) -> Self:
        """The block that its bare name stands for."""
        return cls()


def _as_plain_value(value: object) -> object:
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def as_tuples(value: object) -> object:
    """JSON gives lists back for tuples."""
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value


@dataclass(frozen=True, repr=False)
class StoredBlock(Block):
    """Stands in for a user's block in a stored cohort or model. Its counts are stored, but never its code."""

    name: str
    names: tuple[str, ...]
    source: str  # the block's definition, by which the real one is recognised

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return self.names

    def assign(self, variants: VariantTable) -> Integers:
        raise InputError(
            f"the block {self.name!r} is the user's own, and its code is not stored; give it again, with the same "
            f"settings ({self.source[:200]}), as in "
            "`ingest(files, blocks=[...])` or `cohort.with_blocks([...])`"
        )


@cache
def built_in_blocks() -> dict[str, type[Block]]:
    """The classes of the files in `blocks/`, by class name."""
    package = import_module("oncorigin.engine.features.blocks")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return {name: kind for name, kind in _CLASSES.items() if kind.__module__.startswith(package.__name__)}


def block_names() -> dict[str, type[Block]]:
    """The built-in blocks that a bare name stands for."""
    return {kind.name: kind for kind in built_in_blocks().values() if isinstance(getattr(kind, "name", None), str)}


def hits_of(block: Block, variants: VariantTable) -> Hits:
    """A block's answer, checked, since kernels index memory by it. Each pair comes once, in order."""
    answer, width = block.assign(variants), block.width(variants.genome)
    if not isinstance(answer, Hits):
        columns = np.asarray(answer)
        if columns.ndim not in (1, 2) or len(columns) != len(variants) or columns.dtype.kind not in "iu":
            raise InputError(
                f"the block {block.name!r} must give integers of shape ({len(variants)},) or ({len(variants)}, k), "
                f"a row for each variant, and gave {columns.dtype} of shape {columns.shape}"
            )
        found = np.nonzero(columns != -1)
        answer = Hits(found[0], columns[found])
    if answer.variant.shape != answer.column.shape or answer.variant.ndim != 1:
        shapes = f"{answer.variant.shape} and {answer.column.shape}"
        raise InputError(f"the block {block.name!r} must give as many variants as columns, and gave shapes {shapes}")
    for role, numbers, bound in (("column", answer.column, width), ("variant", answer.variant, len(variants))):
        if (wrong := (numbers < 0) | (numbers >= bound)).any():
            raise InputError(f"the block {block.name!r} has {bound:,} {role}s, and gave the {role} {numbers[wrong][0]}")
    pairs = answer.variant.astype(np.int64) << 32 | answer.column.astype(np.int64)
    if not (pairs[1:] > pairs[:-1]).all():
        pairs = np.unique(pairs)
    return Hits(pairs >> 32, pairs & 0xFFFFFFFF)
