"""Contexts from references, and lifting between builds."""

import gzip
import struct

import pytest

import oncorigin
from oncorigin import InputError
from tests.support import counts_of, vcf, write

SEQUENCE = "ACgtNCATGGCA"
CHAIN = (
    "chain 9 chr1 249250621 + 0 300 chr1 248956422 + 1000000 1000200 1\n100 100 0\n100\n\n"
    "chain 5 chr2 243199373 + 0 100 chr3 198295559 - 0 100 2\n100\n"
)


def two_bit(sequence):
    """One sequence `chr1`, with its one N and its lower-case run, by UCSC's description of the format."""
    codes = ["TCAG".find(base.upper()) % 4 for base in sequence]
    packed = bytes(
        sum(code << 6 - 2 * at for at, code in enumerate(codes[start:][:4])) for start in range(0, len(codes), 4)
    )
    head = struct.pack("<4IB4sI", 0x1A412743, 0, 1, 0, 4, b"chr1", 25)
    return head + struct.pack("<8I", len(sequence), 1, sequence.index("N"), 1, 1, 2, 2, 0) + packed


@pytest.mark.parametrize(
    "reference",
    [
        f">chr1 text\n{SEQUENCE}\n".encode(),
        f">1\r\n{SEQUENCE[:5]}\r\n{SEQUENCE[5:10]}\r\n{SEQUENCE[10:]}".encode(),
        gzip.compress(f">NC_000001.10\n{SEQUENCE}\n".encode()),
        two_bit(SEQUENCE),
    ],
    ids=["fasta", "wrapped", "gzip", "2bit"],
)
def test_contexts_come_from_any_form_of_reference(tmp_path, reference):
    calls = write(
        tmp_path / "s.vcf", vcf(["1 1 A G", "1 2 C T", "1 3 G T", "1 6 C A", "1 10 GC AA", "1 12 A C"], header="")
    )
    cohort = oncorigin.ingest(calls, reference=write(tmp_path / "genome", reference))
    assert counts_of(cohort) == {"chr1.0": 7, "A[C>T]G": 1, "A[C>A]G": 1, "G[C>T]C": 1, "G[C>A]A": 1}
    assert cohort.tally()["snvs_without_context"] == 3


def test_calls_that_disagree_with_the_reference_stop_the_run(tmp_path):
    reference = write(tmp_path / "g.fa", ">1\n" + "C" * 500 + "\n")
    records = [f"1 {at} C T" for at in range(2, 300)]
    stray = oncorigin.ingest(write(tmp_path / "s.vcf", vcf([*records, "1 400 A T"], header="")), reference=reference)
    assert stray.tally()["dropped"] == {"reference_mismatch": 1}
    with pytest.raises(InputError, match="REF disagrees"):
        oncorigin.ingest(
            write(tmp_path / "s.vcf", vcf([f"1 {at} A T" for at in range(2, 30)], header="")), reference=reference
        )


def test_a_chain_lifts_shifts_drops_and_inverts(tmp_path):
    calls = write(
        tmp_path / "s.vcf", vcf([f"{place} C T PASS TNC=ACG" for place in ("1 100", "1 101", "1 201", "2 1")])
    )
    genes = write(tmp_path / "g.bed", "1\t1000099\t1000101\tjoined\n3\t198295558\t198295559\tlast\n")
    cohort = oncorigin.ingest(calls, chain=write(tmp_path / "c.chain", CHAIN), genes=genes)
    assert cohort.layout.genome.name == "GRCh38"
    assert counts_of(cohort) == {"chr1.1": 2, "chr3.198": 1, "A[C>T]G": 3, "joined": 2, "last": 1}
    assert cohort.tally()["dropped"] == {"not_lifted": 1}


def test_two_builds_need_a_chain(tmp_path):
    write(tmp_path / "a.vcf", vcf(["1 5 C T"]))
    write(tmp_path / "b.vcf", vcf(["1 5 C T"], header="##reference=hg38\n"))
    with pytest.raises(InputError, match="--chain"):
        oncorigin.ingest(tmp_path)
    assert oncorigin.ingest(tmp_path, chain=write(tmp_path / "c.chain", CHAIN)).sizes.tolist() == [1, 1]
