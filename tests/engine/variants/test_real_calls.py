"""Files as real callers and portals wrote them, against independent counts."""

import csv
from collections import Counter

import cyvcf2
import numpy as np
import pytest

import oncorigin
from tests.support import DATA, counts_of, needs_data

pytestmark = needs_data
CALLS, EXPECTED = DATA / "calls", {}
if DATA.exists():
    for row in csv.DictReader((CALLS / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        EXPECTED.setdefault(row["file"], []).append(row)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("column", ["snvs", "snvs_without_mnv"])
def test_counts_are_as_expected(name, column):
    rows = EXPECTED[name]
    options = {"reference": DATA / "reference" / "tiny.fa"} if name.startswith("tiny") else {"build": rows[0]["build"]}
    cohort = oncorigin.ingest(CALLS / name, split_multi_base=column == "snvs", **options)
    if len(rows) == 1:
        assert cohort.sizes.tolist() == [int(rows[0][column])]
    else:
        assert dict(zip(cohort.samples, cohort.sizes.tolist(), strict=True)) == {
            row["sample"]: int(row[column]) for row in rows
        }


def test_the_spectrum_equals_cuplrs():
    cohort = oncorigin.ingest(CALLS / "purple.DO35886.piloastro.b37.vcf.gz", split_multi_base=False)
    cells = (line.split() for line in (CALLS / "purple.DO35886.cuplr_contexts.txt").read_text().splitlines())
    theirs = {row[0].removeprefix("snv."): int(row[1]) for row in cells if "[" in row[0] and int(row[1])}
    assert {name: count for name, count in counts_of(cohort).items() if "[" in name} == theirs


def test_bins_equal_those_counted_with_cyvcf2():
    path = CALLS / "pcawg_consensus.prostate.b37.vcf.gz"
    theirs = Counter(f"chr{one.CHROM}.{(one.POS - 1) // 10**6}" for one in cyvcf2.VCF(path) if one.CHROM.isdigit())
    assert {
        name: count for name, count in counts_of(oncorigin.ingest(path, build="GRCh37")).items() if name[:3] == "chr"
    } == theirs


@pytest.mark.parametrize(("source", "chain", "target"), [("37", "hg19ToHg38", "38"), ("38", "hg38ToHg19", "37")])
def test_lifted_calls_match_the_other_builds(source, chain, target):
    lifted = oncorigin.ingest(
        CALLS / f"tcga_coad.b{source}.vcf.gz",
        chain=DATA / "reference" / f"{chain}.over.chain.gz",
        build=f"GRCh{source}",
    )
    native = oncorigin.ingest(CALLS / f"tcga_coad.b{target}.vcf.gz", build=f"GRCh{target}")
    assert np.isin(native.variant_table.place, lifted.variant_table.place).mean() >= 0.99
    assert np.minimum(lifted.features(), native.features()).sum() >= 0.99 * native.features().sum()
