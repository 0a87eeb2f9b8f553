"""Columns that could name samples, in a table whose sample column is not recognised.

Such a table is usually one tumour's. If it is a cohort's under an odd heading, reading it as one tumour would pool
patients, so it is refused when a column looks like their names, by its heading or by its cells.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa

from oncorigin.engine.genome.builds import chromosome_code
from oncorigin.engine.genome.positions import parse_positions
from oncorigin.engine.io.bulk import distinct, map_text
from oncorigin.engine.io.headers import MISSING, plain
from oncorigin.engine.variants.consequences import consequence_code

_OF_SAMPLES = re.compile(
    r"sample|patient|donor|case|subject|specimen|individual|participant|proband|biopsy|barcode|tumou?r|cellline|model"
    r"|aliquot|library|^(pt|pat|mrn|[sp]id)(id|no)?$"
)
_NEVER = re.compile(
    r"gene(?!ra)|symbol|hugo|transcript|refseq|feature|exon|intron|hgvs|protein|amino|codon|cdna|cds|cytoband|strand|snp"
    r"|cosmic|clinvar|score|qual|freq|vaf|count$|reads|depth|coverage|allele|genotype|gt$|context|change|signature|tier"
    r"|caller|normal|filter|^info|^format|^end|end$|stop$|position|length|copy|^cn|cluster|^(variant|mutation|var|mut)(id|name)"
)
# Words under these headings describe variants. Codes such as P01 under them could still be samples.
_DESCRIBES = re.compile(
    r"type|class|effect|impact|func|region|status|note|comment|valid|driver|source|method|tool|zygos|clon|sig|domain"
    r"|path|sift|polyphen|variant|mutation|annot|origin|categ|oncog|confid|hotspot|descr|interpret|remark|cov|^dp|^ad|af$"
)
_ANNOTATION = re.compile(
    r"-?\d*[.,]\d+(e[-+]?\d+)?%?|\d+(e-\d+|%)|\d+([/|,]\d+)+(:.*)?|[-ACGTN]+([>/|][-ACGTN]+)+|[ACGTN]{3,}|.*\[.>.\].*"
    r"|(rs|cos[mvn]|ens[gtp]|n[mrp]_)\d.*|.*\b[cpg]\..*|.*\d{4}.{0,2}[ACGT][-_>/:][ACGT].*|\d+[pq][\d.]+|.*=.*"
    r"|yes|no|true|false|het\w*|hom\w*|high|moderate|medium|low|modifier|[sdtm]n[pv]|ins\w*|del\w*|indel|[-+]",
    re.IGNORECASE,
)
_LOCUS = 3_000_000  # no gene is longer
_ROWS = 300  # of each kind, from a block


def suspects(cells: Sequence[str], free: Iterable[int], annotated: bool) -> list[int]:
    """Those of the columns `free` whose cells must be looked at. An annotator's own columns need not be."""
    chosen = []
    for at in free:
        heading = plain(cells[at])
        is_added = at in (0, len(cells) - 1) or heading.startswith("otherinfo") or _OF_SAMPLES.search(heading)
        if not _NEVER.search(heading) and (is_added or not annotated):
            chosen.append(at)
    return chosen


def naming_samples(headings: Mapping[str, str], blocks: Iterable[Mapping[str, pa.Array]]) -> dict[str, list[str]]:
    """The headings of the columns that could name samples, each with its names.

    `headings` gives each suspect's role in `blocks`, which also have `chrom` and `pos`.
    """
    seen: dict[str, list[tuple[str, int]]] = {role: [] for role in headings}
    for block in blocks:
        chromosomes = map_text(block["chrom"], chromosome_code, np.int64)
        placed = np.flatnonzero(chromosomes >= 0)
        places = (chromosomes << 32 | parse_positions(block["pos"]))[placed]
        for role, cells in seen.items():
            values, codes = distinct(block[role])
            codes = codes[placed]
            # The first rows, and where each value first and last appears, so that a small sample is not missed.
            first, last = (np.unique(order, return_index=True)[1][:_ROWS] for order in (codes, codes[::-1]))
            rows = np.unique(np.r_[np.arange(len(codes))[:_ROWS], first, len(codes) - 1 - last])
            cells += [(values[code], place) for code, place in zip(codes[rows], places[rows].tolist(), strict=True)]
    found = {headings[role]: _names(plain(headings[role]), cells) for role, cells in seen.items()}
    return {heading: names for heading, names in found.items() if names}


def _names(heading: str, cells: Sequence[tuple[str, int]]) -> list[str]:
    """A column's distinct values if they could be samples' names, given each cell and its variant's place."""
    places: dict[str, list[int]] = {}
    for value, place in cells:
        if value.lower() not in MISSING and value not in ("-", "__UNKNOWN__"):
            places.setdefault(value, []).append(place)
    names = list(places)
    described = sum(bool(_ANNOTATION.fullmatch(name) or consequence_code(name)) for name in names)
    if len(names) < 2 or 2 * described > len(names):
        return []
    is_description = bool(_DESCRIBES.search(heading))
    if _OF_SAMPLES.search(heading) and not is_description:
        return names
    is_spread = any(max(own) - min(own) > _LOCUS for own in places.values())  # unlike a gene
    if all(name.isdigit() for name in names):
        runs = sum(1 for _ in groupby(value for value, _ in cells))
        is_code = runs == len(names) or min(map(len, names)) > 2 or re.search(r"(id|no|nr|num|number|code)$", heading)
        return names if is_spread and is_code and not is_description and 3 * len(names) <= 2 * len(cells) else []
    if not any(re.search(r"\d", name) for name in names) or (is_description and any(" " in name for name in names)):
        return names if is_spread and not is_description else []
    stems = {re.sub(r"\d.*", "", name) for name in names}  # P01, P02 and so on
    is_series = len(stems) == 1 and not stems & {"", *names}
    return names if is_series or (is_spread and not is_description) else []
