"""The default recipe for exomes and panels, on simulated tumours."""

import numpy as np
import polars as pl
import pytest

import oncorigin
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES
from oncorigin.engine.genome.exons import coding_exons
from oncorigin.models.inference.scoring import log_probabilities
from oncorigin.models.model import Model
from oncorigin.models.recipes.coding_blocks import assay_kinds, is_targeted
from oncorigin.models.recipes.odds import log_lifts
from tests.support import random_calls, random_cohort, random_exomes

KRAS_G12D = {"chrom": "12", "pos": 25398284, "ref": "C", "alt": "T", "protein_change": "p.G12D"}
APC_FRAMESHIFT = {"chrom": "5", "pos": 112175211, "ref": "A", "alt": "-", "protein_change": None}
# The twins have the same variants, but only one's sheet ever gives an age, and only the other's files give contexts.
TYPES = ("bowel", "pancreas", "twin with age", "twin with contexts")


def tumours(count, seed):
    types = np.resize(TYPES, count)
    names = [f"s{seed}-{at:03}" for at in range(count)]
    rng = np.random.default_rng(seed)
    sheet = pl.DataFrame({"sample": names, "donor": names, "cancer_type": types, "assay": "IMPACT468"})
    sheet = sheet.with_columns(age=pl.when(cancer_type="twin with age").then(rng.integers(30, 80, count)))
    passengers = (
        pl.DataFrame(random_exomes(dict.fromkeys(names, 6), seed))
        .drop("vaf")
        .with_columns(context=pl.when(pl.col("sample").is_in(names[3::4])).then("context"))
    )
    drivers = [{"sample": name, **KRAS_G12D} for name in names[1::4]]
    drivers += [{"sample": name, **APC_FRAMESHIFT, "pos": 112175000 + 3 * at} for at, name in enumerate(names[::4])]
    return pl.concat([passengers, pl.DataFrame(drivers)], how="diagonal_relaxed"), sheet


def ingested(calls, sheet):
    return oncorigin.ingest(calls, samples=sheet, build="GRCh37")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coding") / "model"
    oncorigin.train(ingested(*tumours(400, 0)), folder, covariates=["age"], steps=120)
    return Model.load(folder)


@pytest.fixture(scope="module")
def unseen():
    return tumours(120, 1)


def test_tells_types_by_a_hotspot_and_by_frameshifts_in_a_gene(model, unseen):
    top = np.array(model.types)[oncorigin.predict(model, ingested(*unseen)).probabilities.argmax(axis=1)]
    assert np.mean(top[::4] == "bowel") > 0.9
    assert np.mean(top[1::4] == "pancreas") > 0.9


def test_a_blank_says_nothing_of_the_type(model, unseen):
    probabilities = oncorigin.predict(model, ingested(*unseen)).probabilities[:, 2:]
    with_age = probabilities[:, 0] / probabilities.sum(axis=1)
    assert np.isnan(with_age).mean() < 0.1  # a few are refused
    # By their blanks alone, these shares would be 1 and 0.
    assert abs(np.nanmean(with_age[2::4]) - np.nanmean(with_age[3::4])) < 0.3


def test_an_undeclared_assay_and_no_sheet_will_do(model, unseen):
    top = oncorigin.predict(model, ingested(unseen[0].drop("context"), None)).probabilities.argmax(axis=1)
    assert np.mean(top[1::4] == model.types.index("pancreas")) > 0.9


def test_attributions_reach_a_single_variant(model, unseen):
    explanation = oncorigin.explain(model, ingested(*unseen).subset([1, 5, 9]), target="pancreas")
    strongest = np.array(explanation.layout.names)[explanation.attributions.values.argmax(axis=1)]
    assert set(strongest) <= {"KRAS G12D", "KRAS substitution"}
    assert explanation.attributions.values[:, explanation.layout.names.index("KRAS G12D")].min() > 0.05
    assert explanation.attributions.error.max() < 0.005


def test_a_kind_of_indel_that_training_lacked_is_not_read(model, unseen):
    cohort = model.matched(ingested(*unseen))
    rows = model.scorer(cohort).rows(cohort.augment(1.0, batch_size=8)[0])
    changed = rows.copy()
    changed[:, cohort.feature_names.index("complex indel")] = 3
    assert np.array_equal(*(log_probabilities(model.network, own, np.ones(8)) for own in (rows, changed)))


def test_the_recipe_goes_by_where_the_variants_lie(unseen):
    panels = ingested(unseen[0], None)
    assert is_targeted(panels)
    assert set(assay_kinds(panels)) == {"panel"}
    assert not is_targeted(random_cohort({f"s{at}": 30 for at in range(20)}))


def test_one_odd_sample_does_not_make_a_cohort_mixed(unseen):
    odd = pl.DataFrame(random_calls({"odd": 50}))
    assert set(assay_kinds(ingested(pl.concat([unseen[0], odd], how="diagonal_relaxed"), None))) == {"panel"}


def test_lifts_are_zero_where_a_state_is_equally_common_in_every_type():
    assert log_lifts(np.array([[10.0, 100], [30, 300]])) == pytest.approx(0, abs=1e-6)


def test_gene_bins_are_the_same_on_both_builds():
    def counted(build):
        exons = coding_exons(BUILDS[build]).select(["TP53", "KRAS", "AR", "ALB"])
        places = exons.first[np.unique(exons.label, return_index=True)[1]] + 1
        calls = {"sample": "s", "chrom": np.array(CHROMOSOMES)[places >> 32], "pos": places % 2**32}
        cohort = oncorigin.ingest(pl.DataFrame(calls | {"ref": "C", "alt": "T"}), build=build)
        return cohort.with_blocks(["gene_bins"]).features()

    assert counted("GRCh37").sum() == 4
    assert np.array_equal(counted("GRCh37"), counted("GRCh38"))
