"""A table's columns of allele fraction, depth, consequence and protein change."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from oncorigin.engine.io.bulk import map_text
from oncorigin.engine.io.headers import MISSING
from oncorigin.engine.variants.consequences import consequence_code
from oncorigin.engine.variants.readers.text import numbers_of, read_support
from oncorigin.engine.variants.records import Details

DETAIL_COLUMNS: dict[str, Sequence[str]] = {
    "fraction": ("vaf", "allele_fraction", "t_vaf", "tumor_vaf", "tumour_vaf", "tumor_f", "i_tumor_f", "tumor_af",
                 "tumour_af", "t_af", "variant_allele_fraction", "variant_allele_frequency", "tumor_var_freq",
                 "i_tumorvaf_wu", "tumorvaf_wu", "vaf_percent", "allele_frequency", "af"),
    "depth": ("t_depth", "tumor_depth", "tumour_depth", "depth", "dp", "total_read_count", "read_depth", "coverage"),
    "alt_reads": ("t_alt_count", "alt_count", "alt_reads", "alt_depth", "mutant_allele_read_count", "tumor_reads2",
                  "tumor_alt_count", "var_count"),
    "ref_reads": ("t_ref_count", "ref_count", "ref_reads", "ref_depth", "tumor_reads1", "tumor_ref_count"),
    "consequence": ("variant_classification", "consequence", "consequence_type", "consequences", "variant_info",
                    "mutation_description", "effect"),
    "protein_change": ("hgvsp_short", "protein_change", "amino_acid_change", "aa_change", "aa_mutation", "mutation_aa"),
}  # fmt: skip
DETAIL_ROLES = {*DETAIL_COLUMNS, "region"}  # ANNOVAR has the consequence in two columns
_STATED = "stated_fraction"  # a fraction or a percentage, until the whole file shows which
_NO_CHANGE = sorted(MISSING | {"-", "p.?", "p.", "__unknown__"})


def table_details(columns: Mapping[str, pa.Array], rows: np.ndarray) -> Details:
    """The details of the variants in `rows`. Give a whole file's to `settle_fractions` before they are used."""

    def numbers(role: str) -> np.ndarray:
        return numbers_of(columns[role], rows) if role in columns else np.full(len(rows), np.nan, np.float32)

    details: Details = {}
    if columns.keys() & {"fraction", "depth", "alt_reads"}:
        alt_reads, depth = numbers("alt_reads"), numbers("depth")
        reads = alt_reads + numbers("ref_reads")
        total = np.where(reads > 0, reads, np.where(depth > 0, depth, np.float32("nan")))
        details |= read_support(alt_reads / total, np.where(depth > 0, depth, reads))
    if "fraction" in columns:
        details[_STATED] = numbers("fraction")
    if effects := [
        map_text(columns[role], consequence_code, np.uint8) for role in columns.keys() & {"consequence", "region"}
    ]:
        details["consequence"] = np.max(effects, axis=0)[rows]
    if "protein_change" in columns:
        details["protein_change"] = _protein_changes(columns["protein_change"].take(rows))
    return details


def _protein_changes(cells: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    texts = pc.ascii_trim_whitespace(cells.view(pa.string()) if cells.type == pa.binary() else cells.cast(pa.string()))
    blank = pc.is_in(pc.ascii_lower(texts), pa.array(_NO_CHANGE))
    return pc.if_else(pc.and_not(pc.string_is_ascii(texts), blank), texts, pa.scalar(None, pa.string()))


def settle_fractions(blocks: Sequence[Details]) -> None:
    """Put one file's stated fractions in the place of those from its read counts.

    They are percentages if more than 1% of them are well above 1: a few such cells are only slips.
    """
    stated = [(block, block.pop(_STATED)) for block in blocks if _STATED in block]
    above, known = (sum(np.count_nonzero(values > least) for _, values in stated) for least in (1.5, 0))
    for block, values in stated:
        fractions = values / np.float32(100) if above > known / 100 else values
        block["allele_fraction"] = np.where((fractions >= 0) & (fractions <= 1), fractions, block["allele_fraction"])
