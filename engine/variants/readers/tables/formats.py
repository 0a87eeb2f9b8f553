"""The formats of tables of calls: the headings that show each, and what each calls its columns."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from oncorigin.engine.io.headers import find_columns, plain
from oncorigin.engine.io.sheet import DONOR_NAMES, LABEL_NAMES, SAMPLE_NAMES
from oncorigin.engine.variants.readers.tables import respelling
from oncorigin.engine.variants.readers.tables.details import DETAIL_COLUMNS
from oncorigin.engine.variants.readers.tables.respelling import Columns

type Headings = Mapping[str, Sequence[str]]  # for each role, its headings, the best first

REQUIRED = ("chrom", "pos", "ref", "alt")
COMMON: Headings = {
    "chrom": ("chromosome", "chrom", "chr", "seqnames", "contig"),
    "pos": ("start_position", "chromosome_start", "pos", "position", "pos_start", "start", "genomic_position"),
    "ref": ("reference_allele", "reference_genome_allele", "ref", "ref_allele", "reference", "reference_call",
            "ref_call"),
    "alt": ("tumor_seq_allele2", "mutated_to_allele", "alt", "alt_allele", "alternate_allele", "alternate",
            "tumor_allele", "variant_allele", "mutant_allele", "mut", "alternative_call", "alt_call",
            "tumor_seq_allele1"),
    "other_alt": ("tumor_seq_allele1",),
    "sample": ("tumor_sample_barcode", *SAMPLE_NAMES, "tumour_sample_barcode", "tumor_sample", "tumour", "tumor"),
    "filter": ("filter", "judgement"),
    "status": ("mutation_status", "somatic_status", "mutation_somatic_status", "germline_status"),
    "context": ("context", "ref_context", "tnc", "trinucleotide_context", "trinucleotide"),
    "build": ("ncbi_build", "assembly_version", "build", "genome_build", "genome", "assembly", "grch"),
    "cancer_type": LABEL_NAMES,
    "donor": DONOR_NAMES,
    **DETAIL_COLUMNS,
}  # fmt: skip
# Annotators use these for the allele's frequency in the population, and for the depth of tumour and normal together.
_ANNOTATED: Headings = {
    "fraction": [name for name in DETAIL_COLUMNS["fraction"] if name not in ("af", "allele_frequency")],
    "depth": [name for name in DETAIL_COLUMNS["depth"] if name != "dp"],
}
_GENE_SETS = ("refGene", "refGeneWithVer", "ensGene", "knownGene")


class TableFormat(NamedTuple):
    name: str
    mark: str  # a pattern for a heading, as `plain` writes it, that only this format has
    headings: Headings = MappingProxyType({})  # in place of those of `COMMON`
    needs: tuple[tuple[str, ...], ...] = (REQUIRED,)  # any one of these sets of roles
    respell: Callable[[Columns], Columns] | None = None  # from its own notation to that of a MAF
    annotated: bool = False  # it has dozens of columns of its own, none of which names samples

    def roles(self, cells: Sequence[str]) -> dict[str, int]:
        return find_columns(cells, {**COMMON, **self.headings})

    def fits(self, headings: set[str]) -> bool:
        """Whether these headings, as `plain` writes them, include the columns that the format needs."""
        return any(all(headings & _plain_headings(self.name, role) for role in roles) for roles in self.needs)


# fmt: off
FORMATS = {one.name: one for one in (
    TableFormat("maf", r"tumorseqallele[12]", _ANNOTATED, annotated=True),
    TableFormat("icgc", r"mutatedtoallele", annotated=True),
    TableFormat(
        "annovar", r"func(ref|ens|known)gene.*|otherinfo\d*",
        {**_ANNOTATED, "consequence": [f"ExonicFunc.{genes}" for genes in _GENE_SETS],
         "region": [f"Func.{genes}" for genes in _GENE_SETS], "chrom": ("chr", *COMMON["chrom"]),
         "pos": ("start", *COMMON["pos"])},
        annotated=True,
    ),
    TableFormat(
        "vep", r"uploadedvariation",
        {**_ANNOTATED, "name": ["uploaded_variation"], "location": ["location"], "alt": ["allele"], "extra": ["extra"],
         "ref": ["ref_allele", "given_ref"], "uploaded": ["uploaded_allele"], "sample": [*COMMON["sample"], "ind"],
         "zygosity": ["zyg"], "chrom": [], "pos": []},
        (("name", "location", "alt"),), respelling.from_vep, annotated=True,
    ),
    TableFormat("tso500", r"alternativecall", annotated=True),
    TableFormat(
        "varscan", r"tumorreads2|somaticstatus|.*varfreq|varallele|conscovreads1.*",
        {"alt": ["var", "var_allele"], "fraction": ["tumor_var_freq", "var_freq"], "carriers": ["samples_het"],
         "alt_reads": ["tumor_reads2", "reads2"], "ref_reads": ["tumor_reads1", "reads1"],
         "homozygous": ["samples_hom"], "without": ["samples_ref"], "uncalled": ["samples_nc"]},
        respell=respelling.from_varscan, annotated=True,
    ),
    TableFormat(
        "cosmic", r"genomicwtallele|mutationgenomeposition|cosmicsampleid",
        {"pos": ["genome_start"], "ref": ["genomic_wt_allele"], "alt": ["genomic_mut_allele"], "hgvs": ["hgvsg"],
         "location": ["mutation_genome_position"], "sample": ["sample_name", *COMMON["sample"], "id_sample"],
         "sample_id": ["cosmic_sample_id", "id_sample"]},
        (REQUIRED, ("location", "ref", "alt"), ("hgvs",)), respelling.from_cosmic, annotated=True,
    ),
    TableFormat(
        "depmap", r"modelid|depmapid|modelconditionid",
        {"sample": ["model_id", "depmap_id", *COMMON["sample"], "model_condition_id"]}, annotated=True,
    ),
    TableFormat("table", r".*"),
)}
# fmt: on

_ALLELE = r"(?:[ACGTN]+|[-.*]|<.+>)"
_ANNOVAR = r"[^\t#]+\t(?P<start>\d+)\t(?P<end>\d+)\t(?P<ref>[ACGTN]+|[-0])\t(?:[ACGTN]+|[-0])(?:\t.*)?"
_VCF = rf"[^\t#]+\t\d+\t[^\t]*\t{_ALLELE}\t{_ALLELE}(?:,{_ALLELE})*"
_VCF_HEADINGS = ["chrom", "pos", "column 3", "ref", "alt", "qual", "filter", "info"]
# Files without a header: the format, the shape of a line, and the headings that it would have.
_HEADERLESS = [
    (
        "annovar",
        rf"line\d+\t[^\t]+\t[^\t]*\t{_ANNOVAR}",
        ["line", "ExonicFunc.refGene", "gene", "chr", "start", "end", "ref", "alt"],
    ),
    (
        "sigprofiler",
        rf"(?:[^\t]*\t){{5}}[^\t]+\t\d+\t\d+\t{_ALLELE}\t{_ALLELE}(?:\t.*)?",
        ["project", "sample", "id", "build", "type", "chrom", "pos", "end", "ref", "alt", "mutation_status"],
    ),
    ("annovar", _ANNOVAR, ["chr", "start", "end", "ref", "alt"]),
    ("annovar", rf"[a-z][^\t]*\t[^\t]+\t{_ANNOVAR}", ["Func.refGene", "gene", "chr", "start", "end", "ref", "alt"]),
    ("sigprofiler", rf"{_VCF}(?:\t[^\t]*){{0,3}}", _VCF_HEADINGS),
    ("vcf", rf"{_VCF}(?:\t[^\t]*){{4,}}", _VCF_HEADINGS),  # only by name: its header, and so its normal, is lost
]


@cache
def _plain_headings(name: str, role: str) -> frozenset[str]:
    return frozenset(map(plain, {**COMMON, **FORMATS[name].headings}[role]))


def format_of(cells: Sequence[str], named: str | None = None) -> TableFormat | None:
    """The format whose header this is; with `named`, only that one, whatever marks it has.

    >>> format_of(["Chr", "Start", "End", "Ref", "Alt", "Func.refGene"]).name
    'annovar'
    """
    headings = set(map(plain, cells)) if len(cells) < 5000 else set()
    for one in FORMATS.values():
        if one.fits(headings) and (one.name == named if named else any(re.fullmatch(one.mark, h) for h in headings)):
            return one
    return None


def headerless(cells: Sequence[str], named: str | None = None) -> tuple[str, list[str]] | None:
    """The format of which this is a row, and headings for its cells."""
    for name, shape, headings in _HEADERLESS:
        if name != named and (named or name == "vcf") and (named, name) != ("vcf", "sigprofiler"):
            continue
        if not (match := re.fullmatch(shape, "\t".join(cells), re.IGNORECASE)):
            continue
        # A VCF's ID can be a number too, but only ANNOVAR's third cell is where REF ends.
        if name == "annovar" and int(match["end"][:18]) - int(match["start"][:18]) + 1 != len(match["ref"]):
            continue
        more = (
            f"Otherinfo{at}" if name == "annovar" else f"column {len(headings) + at}" for at in range(1, len(cells))
        )
        return name, [*headings, *more][: len(cells)]
    return None
