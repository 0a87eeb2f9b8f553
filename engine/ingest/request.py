"""What the user asked of ingest, and the refusal of options that would do nothing for the input."""

from collections.abc import Iterable
from dataclasses import dataclass

from oncorigin.engine.cohorts.drawing import Blocks
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.blocks.bins import DEFAULT_BIN_SIZE
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.io.output import PathLike

# The options that every input of a kind uses, and those that only some of its formats do.
FOR_SPECTRA = frozenset(["assay", "copy_number", "blocks"])
FOR_CALLS = FOR_SPECTRA | {"reference", "chain", "genes", "bin_size", "split_multi_base", "sex_bins"}
FOR_SOME_CALLS = frozenset(["tumour_column", "all_samples", "sample_column", "filters"])
FOR_METHYLATION = frozenset(["probes", "manifest"])
FOR_SOME_METHYLATION = frozenset(["values", "min_depth"])
_PURPOSES = {
    **dict.fromkeys(sorted(FOR_CALLS), "mutation calls"),
    **dict.fromkeys(FOR_SPECTRA, "mutation calls or spectra"),
    **dict.fromkeys(["tumour_column", "all_samples"], "VCFs with sample columns"),
    "sample_column": "tables of calls",
    "filters": "calls that have a FILTER column",
    **dict.fromkeys(sorted(FOR_METHYLATION), "methylation"),
    "values": "methylation arrays",
    "min_depth": "methylation calls from sequencing",
}


@dataclass(frozen=True)
class Request:
    """The arguments of `ingest`, which describes them."""

    inputs: object = None
    output: PathLike | None = None
    samples: object = None
    build: str | None = None
    reference: PathLike | None = None
    chain: PathLike | None = None
    format: str | None = None
    filters: str | Iterable[str] | None = None
    tumour_column: str | None = None
    all_samples: bool = False
    sample_column: str | None = None
    label_column: str | None = None
    donor_column: str | None = None
    split_multi_base: bool = True
    assay: Assay | PathLike | None = None
    copy_number: object = None
    blocks: Blocks | None = None
    bin_size: int = DEFAULT_BIN_SIZE
    sex_bins: bool = False
    genes: PathLike | None = None
    probes: PathLike | tuple[str, ...] | None = None
    manifest: PathLike | None = None
    values: str = "beta"
    min_depth: int = 1
    skip_bad_files: bool = False
    threads: int | None = None
    force: bool = False

    def gives(self, option: str) -> bool:
        """Whether an option differs from its default. A tuple of probes is a model's own, not the user's."""
        value, default = getattr(self, option), getattr(Request, option)
        if value is None or (option == "probes" and isinstance(value, tuple)):
            return False
        return default is None or value != default

    def refuse_idle(self, useful: Iterable[str], input_is: str) -> None:
        """Raise if an option is given that is not among the `useful` ones. `input_is` ends the message."""
        useful = set(useful)
        idle = [
            f"--{'no-multi-base' if name == 'split_multi_base' else name.replace('_', '-')} is only for {purpose}"
            for name, purpose in _PURPOSES.items()
            if self.gives(name) and name not in useful
        ]
        if idle:
            raise InputError(f"{'; '.join(idle)}, and would do nothing here: {input_is}")

    def filter_values(self) -> tuple[str, ...] | None:
        """The values of `--filters`, from a list or from text with commas."""
        if self.filters is None:
            return None
        listed = self.filters.replace(";", ",").split(",") if isinstance(self.filters, str) else self.filters
        if not (values := tuple(text for value in listed if (text := str(value).strip()))):
            raise InputError("--filters needs at least one FILTER value to keep, such as PASS")
        return values
