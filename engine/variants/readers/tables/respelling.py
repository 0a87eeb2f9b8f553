"""From each tool's own notation to the columns of a MAF. Every function takes and returns a block's columns by role."""

import numpy as np
import pyarrow as pa

from oncorigin.engine.io.bulk import RowError, map_text
from oncorigin.engine.io.headers import MISSING
from oncorigin.engine.variants.readers.text import numbers_of

type Columns = dict[str, pa.Array]


def _text(column: pa.Array) -> pa.Array:
    """Trimmed strings, with "" for an empty cell and for one that is not ASCII, as no place or allele is."""
    import pyarrow.compute as pc

    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    texts = column.view(pa.string()) if column.type == pa.binary() else column.cast(pa.string())
    return pc.ascii_trim_whitespace(pc.if_else(pc.string_is_ascii(texts), texts, "").fill_null(""))


def _found(column: pa.Array, pattern: str) -> pa.Array:
    """What the one group of `pattern` matches in each cell; null where it does not match."""
    import pyarrow.compute as pc

    return pc.struct_field(pc.extract_regex(column, pattern.replace("(_", "(?P<found>")), 0)


def _place(location: pa.Array) -> Columns:
    """`7:140453136` or `7:140453136-140453137`."""
    chromosome, position = _found(location, r"^(_[^:]*)"), _found(location, r":(?:g\.)?(_[^-_A-Za-z]*)")
    return {"chrom": chromosome.fill_null(""), "pos": position.fill_null("")}


def tumour_allele(columns: Columns) -> pa.Array:
    """A MAF has two tumour alleles: the second counts, unless it is REF or missing."""
    if "other_alt" not in columns:
        return columns["alt"]
    import pyarrow.compute as pc

    ref, second, first = (columns[role].cast(pa.string(), safe=False) for role in ("ref", "alt", "other_alt"))
    ref, second = (pc.ascii_lower(pc.ascii_trim_whitespace(cells.fill_null(""))) for cells in (ref, second))
    return pc.if_else(pc.or_(pc.equal(ref, second), pc.is_in(second, pa.array(sorted(MISSING)))), first, second)


def from_varscan(columns: Columns) -> Columns:
    """`+AG` and `-AG` come after the base in `ref`, `A/T` is two alleles, and only `Somatic` rows count."""
    import pyarrow.compute as pc

    if "carriers" in columns:  # mpileup2snp: the row is of all samples together
        rows = np.arange(len(columns["ref"]))
        roles = columns.keys() & {"carriers", "homozygous", "without", "uncalled"}
        if (several := np.sum([numbers_of(columns[role], rows) for role in roles], axis=0) > 1).any():
            raise RowError(int(several.argmax()), "pools several samples; run VarScan with --output-vcf 1")
    ref, alt = _text(columns["ref"]), pc.replace_substring(_text(columns["alt"]), "/", ",")
    deleted, inserted = _found(alt, r"^-(_[A-Za-z]+)$"), _found(alt, r"^\+(_[A-Za-z]+)$")
    respelled = {
        "ref": pc.coalesce(pc.binary_join_element_wise(ref, deleted, ""), ref),
        "alt": pc.if_else(deleted.is_valid(), ref, pc.coalesce(pc.binary_join_element_wise(ref, inserted, ""), alt)),
    }
    if "status" in columns:
        is_somatic = map_text(columns["status"], lambda status: status.lower() == "somatic", bool)
        respelled["status"] = pc.if_else(is_somatic, "somatic", "not somatic")
    return columns | respelled


def from_cosmic(columns: Columns) -> Columns:
    """An indel's missing allele is blank. Older exports have the place in one cell, and alleles only in HGVSG."""
    import pyarrow.compute as pc

    if not columns.keys() >= {"ref", "alt"}:
        change = _text(columns["hgvs"])
        inserted, deleted = _found(change, r"\dins(_[ACGT]+)$"), _found(change, r"del(_[ACGT]+)$")
        ref, alt = _found(change, r"\d(_[ACGT]+)>"), _found(change, r">(_[ACGT]+)$")
        return from_cosmic(
            columns | _place(change) | {"ref": pc.coalesce(ref, deleted), "alt": pc.coalesce(alt, inserted)}
        )
    if not columns.keys() >= {"chrom", "pos"}:
        columns = columns | _place(_text(columns["location" if "location" in columns else "hgvs"]))
    ref, alt = _text(columns["ref"]), _text(columns["alt"])
    no_ref, no_alt = pc.equal(ref, ""), pc.equal(alt, "")
    return columns | {
        "ref": pc.if_else(pc.and_not(no_ref, no_alt), "-", ref),
        "alt": pc.if_else(pc.and_not(no_alt, no_ref), "-", alt),
    }


def from_vep(columns: Columns) -> Columns:
    """VEP trims an indel as a MAF does, and gives REF only if asked to, or in the name that it makes up."""
    import pyarrow.compute as pc

    place, alt = _place(_text(columns["location"])), _text(columns["alt"])
    extra = _text(columns["extra"]) if "extra" in columns else pa.nulls(len(alt), pa.string())
    alleles = pc.coalesce(
        _found(
            _text(columns["uploaded"]) if "uploaded" in columns else extra, r"(?:^|_ALLELE=)(_[-ACGTN]+/[-ACGTN/]+)"
        ),
        _found(_text(columns["name"]), r"\d[-_:](_[-ACGTN]+[-/_:>][-ACGTN/,]+)$"),
    )
    ref, first_alt = _found(alleles, r"^(_-|[ACGTN]+)"), _found(alleles, r"^(?:-|[ACGTN]+).(_-|[ACGTN]+)")
    # A name in a VCF's spelling has a padding base that `Allele` has lost.
    unpadded, rest = (
        pc.replace_substring_regex(pc.utf8_slice_codeunits(one, 1), "^$", "-") for one in (ref, first_alt)
    )
    is_padded = pc.and_(pc.equal(rest, alt), pc.not_equal(pc.binary_length(ref), pc.binary_length(first_alt)))
    is_trimmed = pc.match_substring_regex(alleles, "^-|/-")
    stated = _text(columns["ref"]) if "ref" in columns else _found(extra, r"(?:REF_ALLELE|GIVEN_REF)=(_[^;]+)")
    ref = pc.coalesce(stated, pc.if_else(pc.and_not(is_padded, is_trimmed), unpadded, ref))
    if pc.any(unknown := pc.and_(ref.is_null(), pc.match_substring_regex(alt, r"^(-|[ACGT]+)$"))).as_py():
        raise RowError(pc.index(unknown, True).as_py(), "does not give REF; run VEP with --show_ref_allele, or --vcf")
    respelled = {**place, "ref": ref.fill_null(""), "alt": alt}
    if "sample" not in columns and (names := _found(extra, r"(?:^|;)IND=(_[^;]+)")).null_count < len(names):
        respelled["sample"] = names
    zygosity = _text(columns["zygosity"]) if "zygosity" in columns else _found(extra, r"ZYG=(_[^;]+)").fill_null("")
    if pc.any(several := pc.match_substring_regex(zygosity, ":.*,.*:")).as_py():
        raise RowError(pc.index(several, True).as_py(), "pools several samples; run VEP with --individual all")
    respelled["genotype"] = pc.if_else(pc.ends_with(zygosity, "HOMREF"), "0/0", "")
    return columns | respelled
