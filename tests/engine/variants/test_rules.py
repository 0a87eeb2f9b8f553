"""The kernels that judge, sort and pack calls, against the counting rules written out in plain Python."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

import oncorigin
from tests.support import vcf, write

ALLELES = st.text("ACGT", min_size=1, max_size=3)
RECORDS = st.tuples(
    st.sampled_from(["1", "X", "MT"]),
    st.integers(2, 6),  # close together, so that records repeat one another's variants
    ALLELES,
    st.lists(ALLELES | st.just("<*>"), min_size=2, max_size=3),
    st.sampled_from(["PASS", "PASS", "q10"]),
    st.lists(st.sets(st.integers(0, 2), min_size=1), min_size=2, max_size=2),  # each sample's genotype
)


def plain_variants(position, ref, alt):
    if len(ref) == len(alt):
        return [(position + at, old, new) for at, (old, new) in enumerate(zip(ref, alt, strict=True)) if old != new]
    while min(len(ref), len(alt)) > 1 and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    while ref and alt and ref[0] == alt[0]:
        position, ref, alt = position + 1, ref[1:], alt[1:]
    if ref and alt and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    return [(position if ref else position - 1, ref or "-", alt or "-")]


@given(st.lists(RECORDS, min_size=1, max_size=12))
def test_variants_their_reads_and_the_tally_are_those_of_the_plain_rules(tmp_path_factory, records):
    lines, depths, tallied = [], {}, Counter()
    for depth, (on, position, ref, alts, passed, genotypes) in enumerate(records, 1):
        cells = " ".join(f"{'/'.join(map(str, genotype))}:{depth}" for genotype in genotypes)
        lines.append(f"{on} {position} {ref} {','.join(alts)} {passed} . GT:DP {cells}")
        for sample, genotype in zip("ab", genotypes, strict=True):
            tallied[sample] += genotype != {0}
            carried = [alts[number - 1] for number in genotype if number and alts[number - 1] != "<*>"]
            for alt in carried if on != "MT" and passed == "PASS" else ():
                for variant in plain_variants(position, ref, alt):
                    depths.setdefault((sample, on, *variant), []).append(depth)
    cohort = oncorigin.ingest(write(tmp_path_factory.mktemp("rules") / "x.vcf", vcf(lines, "ab")), all_samples=True)
    read = cohort.variants().select("sample", "chrom", "pos", "ref", "alt", "depth").rows()
    assert sorted(row[:5] for row in read) == sorted(depths)
    assert all(row[5] in depths[row[:5]] for row in read)
    assert [cohort.tally(at)["records"] for at in range(2)] == [tallied["a"], tallied["b"]]
