import numpy as np
import pyarrow as pa
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.models.inference.assay_guess import ASSAYS, GENOME, wrong_assays
from oncorigin.models.inference.choice import with_recognised_assays
from tests.support import exome_calls, random_calls, random_exomes


def read(*tables, build="GRCh37"):
    columns = ["sample", "chrom", "pos", "ref", "alt"]
    return oncorigin.ingest(pa.concat_tables(table.select(columns) for table in tables), build=build)


def recognised(cohort, files):
    return [assay.name for assay in with_recognised_assays(cohort, np.array(files, object)).assays]


@pytest.mark.parametrize("build", BUILDS)
def test_two_dozen_snvs_show_a_genome_or_an_exome(build):
    sizes = dict.fromkeys(map(str, range(100)), 24)
    for calls, assay in ((random_calls(sizes, build=build), "genome"), (exome_calls(sizes, build=build), "exome")):
        assert set(recognised(read(calls, build=build), list(sizes))) == {assay}


def test_a_tiny_sample_goes_with_its_file_and_alone_needs_an_assay():
    cohort = read(exome_calls({"a": 50, "b": 50, "c": 1}))
    assert recognised(cohort, ["all.maf"] * 3) == ["exome"] * 3
    with pytest.raises(InputError, match=r"c\.vcf: the variants of sample c .* give --assay"):
        recognised(cohort, ["a.vcf", "b.vcf", "c.vcf"])


def test_a_panel_is_never_guessed():
    cohort = read(random_exomes({"panel": 30}), random_calls({"genome": 30}))
    with pytest.raises(InputError, match=r"sample panel .* give --assay"):
        recognised(cohort, ["", ""])
    assert recognised(cohort.with_columns(assay=["", "IMPACT410"]), ["", ""]) == ["genome", "IMPACT410"]


def test_variants_outside_the_declared_panel_contradict_it():
    cohort = read(exome_calls({"exome": 60}), random_exomes({"panel": 12})).with_assays("IMPACT468")
    of_exome, of_panel = wrong_assays(cohort, list(ASSAYS))
    assert "outside the targets of IMPACT468" in of_exome
    assert not of_panel


def test_an_exome_on_the_wrong_build_does_not_pass_for_a_genome():
    calls = exome_calls({"exome": 60}, build="GRCh38")
    fits_both = calls["pos"].to_numpy() < min(BUILDS["GRCh37"].lengths)
    of_exome, of_genome = wrong_assays(read(calls.filter(fits_both), random_calls({"genome": 60})), [GENOME])
    assert "lie in those of GRCh38" in of_exome
    assert not of_genome
