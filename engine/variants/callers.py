"""What each caller means by "passed" and "somatic", as one table. docs/inputs.md prints it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from oncorigin.engine.io.headers import MISSING


class Caller(NamedTuple):
    """A caller's rules. Lists are words with spaces between them.

    A `KEY=value` of `not_somatic` explains itself, so it holds in every file, whoever wrote it. All else holds only in
    a file whose header matches `header`.
    """

    name: str
    header: str  # a pattern
    passes: str = ""  # FILTER values that count as PASS
    somatic: str = ""  # an INFO flag that a record must have
    not_somatic: str = ""  # INFO entries that rule a record out
    by_reads: bool = False  # its GT is the same for every tumour, so a sample needs reads of an allele to carry it
    next_step: str = ""  # what must filter its output


CALLERS = (
    Caller(
        "Mutect2",
        r"##source=Mutect2|##Mutect ?Version|<ID=Mutect2,|##filtering_status=|##INFO=<ID=TLOD,",
        by_reads=True,
        next_step="FilterMutectCalls",
    ),
    Caller("Strelka", r"##source=strelka|##INFO=<ID=TQS[SI],"),
    Caller("MuSE", r"##MuSE_|##source=MuSE|##FILTER=<ID=Tier5,", passes="Tier1 Tier2 Tier3 Tier4"),
    Caller("VarScan", r"##source=VarScan|##INFO=<ID=SPV,", not_somatic="SS=0 SS=1 SS=3 SS=5"),
    Caller("SomaticSniper", r"##FORMAT=<ID=IGT,"),
    Caller(
        "VarDict",
        r"##source=VarDict|##INFO=<ID=SHIFT3,",
        not_somatic="STATUS=Germline STATUS=StrongLOH STATUS=LikelyLOH STATUS=AFDiff STATUS=Deletion",
    ),
    Caller("Octopus", r"##octopus=|##source=octopus|##FORMAT=<ID=HSS,", somatic="SOMATIC"),
    Caller("Lancet", r"##source=lancet|##INFO=<ID=SHARED,Number=0", not_somatic="SHARED CTRL NORMAL NONE"),
    Caller(
        "DRAGEN",
        r"##DRAGENCommandLine|##source=DRAGEN",
        not_somatic="GermlineStatus=Germline GermlineStatus=Germline_DB GermlineStatus=Germline_Proxi",
    ),
    Caller("RADIA", r"##source=\"?RADIA", not_somatic="MT=GERM MT=LOH SS=4"),
    Caller("TCGA's VCFs", r"##tcgaversion=", not_somatic="SS=Germline SS=LOH SS=Wildtype SS=Reference"),
    Caller("SAGE", r"##sageVersion="),
    Caller("CaVEMan", r"##cavemanVersion="),
    Caller("LoFreq", r"##source=lofreq"),
    Caller("Torrent Variant Caller", r"##source=\"?tvc|Torrent Variant Caller"),
)

# A table's status cell. The MAF standard has None for a call that validation disproved, and Unknown for one that
# had no normal. COSMIC's "unknown origin" counts as that does.
_NOT_SOMATIC = re.compile(
    r"germline|(?<![a-z])loh|loh$|wild|reference|post.?transcription|^none$|^[0134]$|^afdiff$|^uncalled$"
    r"|(?<![a-z])no[nt].?somatic",
    re.IGNORECASE,
)


def says_not_somatic(status: str) -> bool:
    """Whether a cell of `Mutation_Status`, `somatic_status` or the like rules its row out.

    >>> [says_not_somatic(status) for status in ("Somatic", "Unknown", "", "None", "LOH")]
    [False, False, False, True, True]
    """
    return bool(_NOT_SOMATIC.search(status))


@lru_cache(maxsize=16)
def callers_named_in(header: str) -> tuple[Caller, ...]:
    """The callers that wrote a VCF: several if it merges their calls."""
    return tuple(caller for caller in CALLERS if re.search(caller.header, header, re.IGNORECASE))


class Filters(NamedTuple):
    """The FILTER values to keep, in lower case. A record that has several must have only these."""

    kept: frozenset[str]

    @classmethod
    def of(cls, callers: Sequence[Caller], chosen: Sequence[str] | None) -> Filters:
        """Those that the user chose, or else PASS and the callers' own. No FILTER at all is the same as PASS."""
        if chosen is None:
            chosen = ["PASS", *(value for caller in callers for value in caller.passes.split())]
        kept = frozenset(value.lower() for value in chosen)
        return cls(kept | MISSING | {"pass", "keep"} if kept & {"pass", "."} else kept)

    def keeps(self, cell: str) -> bool:
        return all(value.strip() in self.kept for value in re.split("[;,]", cell.lower()))
