import numpy as np
import pyarrow as pa
import pytest

import oncorigin
from oncorigin import Cohort, InputError
from tests.support import calls, random_calls, random_exomes, stacked, write


@pytest.fixture(scope="module")
def exomes():
    cohort = oncorigin.ingest(random_exomes({"a": 30, "c": 5, "e": 200, "g": 9}), build="GRCh37")
    return cohort.with_blocks(["spectrum", "coding", "indels"]).with_copy_number(pa.table({"8q": [0.0, 1.0, 2.0, 3.0]}))


@pytest.mark.parametrize(
    "mask", [[0, 1, 1, 0], np.array([0, 1, 1, 0], np.uint8), [0.0, 1.0, 1.0, 0.0], [False, True, True, False]]
)
def test_zeros_and_ones_are_a_mask(exomes, mask):
    assert exomes.augment(1, samples=mask)[0].sample.tolist() == [1, 2]


def test_positions_stay_positions_and_a_short_mask_is_refused(exomes):
    assert exomes.indices([1, 0]).tolist() == [1, 0]
    assert exomes.subset([0, 1]).indices([1, 0]).tolist() == [1, 0]
    for wrong in ([0, 1, 1], [True, False]):
        with pytest.raises(InputError, match=r"must have shape \(4,\)"):
            exomes.indices(wrong)


def test_subsets_and_unions_keep_each_samples_draws_and_facts(exomes):
    joined = Cohort.union([exomes.subset(["g", "c"]), exomes.subset(["a", "e"])])
    assert joined.samples == exomes.samples
    assert joined.variants().equals(exomes.variants())
    np.testing.assert_array_equal(stacked(joined.augment(0.5, 2)), stacked(exomes.augment(0.5, 2)))
    assert joined.covariates(["copy_number"]).values.ravel().tolist() == [0, 1, 2, 3]
    with pytest.raises(InputError, match="two samples would be named a"):
        Cohort.union([exomes, exomes])


def test_a_union_leaves_unknown_what_one_part_lacks(exomes, tmp_path):
    other = oncorigin.ingest(random_calls({"b": 4}), build="GRCh37").with_assays(
        write(tmp_path / "p.bed", "1\t0\t5000\n")
    )
    Cohort.union([exomes, other]).save(tmp_path / "joined")
    (tmp_path / "p.bed").unlink()
    joined = Cohort.load(tmp_path / "joined")
    assert joined.variants().filter(sample="b")["allele_fraction"].null_count() == 4
    np.testing.assert_allclose(joined.covariates(["copy_number", "assay"]).values[:2], [[0, np.nan], [np.nan, 0.005]])
    assert [(one["assay"], one["indels"]) for one in joined.info()["samples"][:2]] == [
        ("unknown", exomes.indel_counts[0]),
        ("p.bed", 0),
    ]
    with pytest.raises(InputError, match="GRCh37 and GRCh38"):
        Cohort.union([exomes, calls("z 1 5 C T", build="GRCh38")])


def test_renamed_samples_keep_their_donors(exomes):
    renamed = exomes.with_columns(sample=["4", "3", "2", "1"])
    assert (renamed.donors.tolist(), renamed.sizes.tolist()) == (list("geca"), exomes.sizes[::-1].tolist())


def test_arrays_join_on_all_their_probes(array_cohort):
    first, second = (
        array_cohort.subset(range(5)).with_probes([0, 1]),
        array_cohort.subset(range(5, 9)).with_probes([1, 2]),
    )
    betas = Cohort.union([second, first]).features()
    assert np.isnan(betas[:5, 2]).all()
    np.testing.assert_array_equal(betas[:, 1], array_cohort.betas[:9, 1])


def test_an_unknown_assay_in_the_sheet_names_its_sample(exomes):
    with pytest.raises(InputError, match=r"sample c: .*FoundationOne is none"):
        exomes.with_columns(assay=["WES", "FoundationOne", "", "msk-impact 410"]).with_assays()
    declared = exomes.with_columns(assay=["WES", "", "", "msk-impact 410"]).with_assays("genome")
    assert declared.column("assay").tolist() == ["exome", "genome", "genome", "IMPACT410"]


def test_frames_hold_the_features_and_the_sheet(cohort):
    np.testing.assert_array_equal(cohort.to_polars().drop("sample").to_numpy(), cohort.features())
    annotated = cohort.to_anndata()
    np.testing.assert_array_equal(annotated.X, cohort.features())
    assert (annotated.obs["cancer_type"].tolist(), list(annotated.var_names)) == (
        list(cohort.labels),
        cohort.feature_names,
    )
