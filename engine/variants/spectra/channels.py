"""Reading the labels of substitution channels, however a tool spells them.

Tools differ in punctuation and in the order of the bases. So a label is cut down to its letters, and a table's labels
are tried against each known order. Only the right order fits them all: in a wrong one, some REF would equal its ALT.
"""

import re
from collections.abc import Sequence
from functools import cache

from oncorigin.engine.genome.channels import CHANNELS

# r and a are REF and ALT, l and t the bases left and right of them, L and T the next ones out.
_ORDERS = (
    "lrat",  # A[C>T]G: COSMIC, SigProfiler, MutationalPatterns; R makes A.C.T.G of it
    "lrta",  # ACG>T, ACGT: ICAMS
    "ralt",  # CT A.G: SomaticSignatures; CT_A.G: Palimpsest; CTAG: SignatureAnalyzer
    "ralrt",  # C>T ACG: PCAWG, CUPPA
    "lrtra",  # ACG C>T
    "lrtlat",  # ACG>ATG: sigfit
    "LlratT",  # AA[C>T]GA: SBS1536
    "LlrtTa",
    "raLlrtT",
    "LlrtTLlatT",
)
_STRANDS = "TUBNQ"  # SigProfiler's transcribed, untranscribed, both, neither and questionable
_STRAND_WORD = re.compile(
    r"(?:^|(?<=[\W_]))((?:UN|NON)?TRANSCRIBED|LEFT|RIGHT|LEADING|LAGGING|TS)(?=$|[\W_])|^[-+]|[-+]$"
)
_FILLER = re.compile(r"^(?:SNV|SBS)\d*[\W_]| (?:AT|IN) (?=.P.P.$|.[\W_X].$)|(?<=[ACGT])[PX](?=[ACGT])|[\W_]")
_LETTERS = re.compile(f"[{_STRANDS}]?[ACGT]*")
_COMPLEMENT = str.maketrans("ACGT", "TGCA")
_INDEX = {name: at for at, name in enumerate(CHANNELS)}


@cache
def _patterns() -> list[re.Pattern[str]]:
    def group(at: int, order: str) -> str:
        return f"(?P={order[at]})" if order[at] in order[:at] else f"(?P<{order[at]}>[ACGT])"

    bases = ["".join(group(at, order) for at in range(len(order))) for order in _ORDERS]
    return [re.compile(strand + pattern) for strand in ("", f"[{_STRANDS}]") for pattern in bases]


def letters_of(label: str) -> str | None:
    """A label's bases, after a strand's letter if it has one. None if it has other letters or digits.

    >>> letters_of("T:A[C>T]G"), letters_of("A[C>T]G-transcribed"), letters_of("sample")
    ('TACTG', 'ACTG', None)
    """
    if not label or len(label) > 40:
        return None
    letters = _FILLER.sub("", _STRAND_WORD.sub("", label.upper()))
    return letters if _LETTERS.fullmatch(letters) else None


def _channel(match: re.Match[str] | None) -> int:
    if not match:
        return -1
    name = f"{match['l']}[{match['r']}>{match['a']}]{match['t']}"
    if match["r"] in "AG":  # named on the purine strand
        name = f"{match['t']}[{match['r']}>{match['a']}]{match['l']}".translate(_COMPLEMENT)
    return _INDEX.get(name, -1)


def read_channels(labels: Sequence[str]) -> list[int]:
    """Each label's place among the 96 channels, or -1. Labels that differ by strand or outer bases share a place.

    >>> [CHANNELS[at] for at in read_channels(["T:A[C>A]A", "U:A[C>A]A", "T:T[G>T]G"])]
    ['A[C>A]A', 'A[C>A]A', 'C[C>A]A']
    """
    letters = [letters_of(label) or "" for label in labels]
    distinct = {text for text in letters if len(text) >= 4}
    readings = ({text: _channel(pattern.fullmatch(text)) for text in distinct} for pattern in _patterns())
    best = max(readings, key=lambda reading: sum(channel >= 0 for channel in reading.values()))
    return [best.get(text, -1) for text in letters]
