"""The steps beyond thinning, against their closed forms, and the three layouts of one draw."""

import math
import pickle
from itertools import islice

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import oncorigin
from oncorigin import InputError
from oncorigin.blocks import Expression
from tests.support import calls, random_exomes, stacked, write

BLOCKS = ["bins", "spectrum", "drivers", "coding", "indels", "classes"]


@pytest.fixture(scope="module")
def exomes():
    return oncorigin.ingest(random_exomes({"a": 1, "b": 70, "c": 900, "d": 9000}), build="GRCh37").with_blocks(BLOCKS)


@pytest.fixture(scope="module")
def blood():
    return oncorigin.ingest(random_exomes({"n1": 3, "n2": 5, "n3": 150}, seed=1), build="GRCh37")


def with_fractions(fractions, copies=100):
    """One sample with `copies` SNVs of each allele fraction, and a column for each SNV."""
    total = len(fractions) * copies
    columns = {"chrom": ["1"] * total, "pos": np.arange(total) * 10 + 1, "ref": ["C"] * total, "alt": ["T"] * total}
    cohort = oncorigin.ingest(pa.table({**columns, "vaf": np.repeat(fractions, copies)}), build="GRCh37")
    return cohort.with_blocks([Expression("snv", pl.col("pos") // 10, range(total))])


@pytest.mark.parametrize(("share", "depth", "reads"), [(0.01, 500, 2), (0.2, 30, 3), (0.05, 1, 1)])
def test_variants_are_seen_as_the_binomial_says(share, depth, reads):
    fractions, draws = np.array([0.4, 0.2, 0.03]), 2000
    seen = stacked(with_fractions(fractions).augment(copies=draws, tumour_fraction=share, depth=depth, min_reads=reads))
    for fraction, own in zip(fractions, np.split(seen, 3, axis=1), strict=True):
        chance = stats.binom.sf(reads - 1, depth, share / 2 * fraction / 0.4)
        assert stats.binomtest(int(own.sum()), own.size, chance).pvalue > 1e-4
    clonal = stats.binom(100, stats.binom.sf(reads - 1, depth, share / 2))
    assert seen[:, :100].sum(axis=1).std() == pytest.approx(clonal.std(), rel=0.08)  # so variants are independent


def test_a_variant_without_a_fraction_gets_one_from_the_fixed_distribution():
    seen = stacked(with_fractions([np.nan], 300).augment(copies=1000, tumour_fraction=0.01, depth=400))
    chance = 0.7 * stats.binom.sf(1, 400, 0.005) + 0.3 * stats.binom.sf(1, 400, np.linspace(0.1, 1, 999) * 0.005).mean()
    assert stats.binomtest(int(seen.sum()), seen.size, chance).pvalue > 1e-4


def test_seeing_follows_thinning_and_keeps_a_subset_of_it(exomes):
    for rate in (0.04, 0.9):
        thinned, seen = (
            stacked(exomes.augment(rate, 3, **more)) for more in ({}, {"tumour_fraction": 0.02, "depth": 300})
        )
        assert (seen <= thinned).all()
        assert 0.2 < seen.sum() / thinned.sum() < 0.8


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.75])
def test_indels_are_thinned_by_a_draw_of_their_own(exomes, rate):
    counts = stacked(exomes.augment(rate, 5))
    kept = counts[:, exomes.layout.spans["indels"]].sum(axis=1)
    assert kept.tolist() == np.repeat([math.floor(rate * n) for n in exomes.indel_counts], 5).tolist()
    without = exomes.with_variants(~exomes.variant_table.is_indel)
    usual = slice(0, exomes.layout.spans["drivers"].stop)
    np.testing.assert_array_equal(counts[:, usual], stacked(without.augment(rate, 5))[:, usual])


def test_targets_give_the_draws_of_a_file_that_was_cut(exomes, tmp_path):
    bed = write(tmp_path / "half.bed", "chr1\t0\t100000000\nchr17\t0\t40000000\n")
    table = pl.DataFrame(random_exomes({"a": 1, "b": 70, "c": 900, "d": 9000}))
    chrom, pos = pl.col("chrom"), pl.col("pos")
    cut = oncorigin.ingest(table.filter((chrom == "1") & (pos <= 1e8) | (chrom == "17") & (pos <= 4e7)), build="GRCh37")
    found = stacked(exomes.augment(0.5, 3, samples=cut.samples, targets=bed))
    np.testing.assert_array_equal(found, stacked(cut.augment(0.5, 3, blocks=BLOCKS)))
    noisy = stacked(exomes.augment(targets=bed, noise=0.5)).sum(axis=0)[: exomes.layout.bins]
    assert {name.split(".")[0] for name, count in zip(exomes.feature_names, noisy, strict=False) if count} == {
        "chr1",
        "chr17",
    }


@pytest.mark.parametrize("assay", ["exome", "ACCESS129"])
def test_blood_adds_all_of_one_donor_within_the_assay(exomes, blood, assay):
    cohort = exomes.with_columns(assay=assay)
    added = stacked(cohort.augment(0.3, 300, samples=["b"], blood=blood)) - stacked(
        cohort.augment(0.3, 300, samples=["b"])
    )
    donors = blood.cut_to(assay).matching(cohort.layout).features()
    matches = (added[:, None] == donors).all(axis=2)
    assert matches.any(axis=1).all()
    assert stats.binomtest(int(matches[:, 2].sum()), 300, 1 / 3).pvalue > 1e-4
    assert donors[2].any()


@pytest.mark.parametrize("rate", [0.02, 0.3, 0.9, 1])
@pytest.mark.parametrize("chain", ["thinning", "all"])
def test_the_three_layouts_hold_one_draw_on_any_threads(exomes, blood, rate, chain):
    steps = {"targets": "IMPACT468", "tumour_fraction": [0.01, 0.1], "depth": 200, "noise": 0.2, "blood": blood}
    options = {"batch_size": 7, "shuffle": True, **(steps if chain == "all" else {})}
    dense = stacked(exomes.augment(rate, 5, threads=1, **options))
    for layout in ("dense", "sparse", "variants"):
        batches = list(exomes.augment(rate, 5, layout=layout, threads=3, **options))
        np.testing.assert_array_equal(np.vstack([batch.to_csr().toarray() for batch in batches]), dense, layout)
        assert batches[0].to_csr().has_canonical_format
        assert batches[0].to_arrow().num_rows == 7


def test_a_list_names_its_variants_and_can_be_shortened(exomes):
    batch = exomes.augment(0.5, 400, samples=["c"], layout="variants", targets="ACCESS129", max_variants=8)[0]
    assert batch.mask.shape == (400, 8)
    assert batch.mask.all()
    listed = exomes.variants()[np.unique(batch.variant)]
    assert listed.equals(exomes.cut_to("ACCESS129").variants().filter(sample="c"))
    channels = exomes.variants()["channel"].gather(batch.variant[0])
    named = [exomes.feature_names[column] for column in batch.columns[0, :, 0]]
    assert all(channel in (None, name) for channel, name in zip(channels, named, strict=True))


def test_streams_resume_and_shard_without_overlap(exomes):
    whole = list(islice(exomes.stream([0.5], batch_size=4), 6))
    second = exomes.stream([0.5], batch_size=4, shard=(1, 2))
    np.testing.assert_array_equal(stacked([next(second), next(second)]), stacked(whole[1:4:2]))
    resumed = exomes.stream([0.5], batch_size=4, shard=(1, 2), start=second.position)
    for same in (resumed[0], next(resumed), next(pickle.loads(pickle.dumps(second)))):
        np.testing.assert_array_equal(same.counts, whole[5].counts)


def test_facts_pass_through_a_draw_unchanged(exomes):
    cohort = exomes.with_columns(sex=["female", "male", "", "male"], age=[50, None, 7, 8], assay="IMPACT410")
    cohort = cohort.with_copy_number(pa.table({"8q": [1.0, None, 0.0, -1.0]}))
    draws = cohort.augment(0.1, 2, blocks="spectrum,sex,age,copy_number,burden")
    assert draws.covariate_names == ["sex", "age", "copy_number:8q", "burden"]
    np.testing.assert_allclose(draws[0].covariates[2], [0, np.nan, np.nan, cohort.sizes[1] / 1.212149], rtol=1e-6)
    np.testing.assert_array_equal(draws[0].covariates[::2], draws[0].covariates[1::2])


def test_a_noise_spectrum_may_be_a_path(tmp_path):
    cohort = calls("sample chrom pos ref alt context", *(f"s 1 {at}0 C T ACG" for at in range(1, 11)))
    rows = "".join(f"{name}\t{int(name == 'T[T>G]T')}\n" for name in cohort.with_blocks("spectrum").feature_names)
    counts = cohort.augment(1, noise=0.5, noise_spectrum=write(tmp_path / "s.tsv", rows), blocks="spectrum")[0].counts
    assert (counts[0, -1], counts.sum()) == (10, 20)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({}, "give --rate"),
        ({"tumour_fraction": 0.1}, "go together"),
        ({"tumour_fraction": 5, "depth": 10}, "share above 0"),
        ({"tumour_fraction": 0.1, "depth": 1}, "never gives 2 reads"),
        ({"rate": 1, "min_reads": 3}, "only for draws with"),
        ({"targets": "IMPACT999"}, "IMPACT999 is none"),
        ({"rate": 1, "layout": "tall"}, "dense, sparse, variants"),
        ({"rate": 1, "blocks": "spectra"}, "no block 'spectra'"),
    ],
)
def test_wrong_settings_are_named(exomes, wrong, message):
    with pytest.raises(InputError, match=message):
        exomes.augment(**wrong)


def test_false_calls_count_in_the_classes_as_in_the_channels(exomes):
    counts, spans = stacked(exomes.augment(0.8, 2, noise=0.4, noise_spectrum="blood")), exomes.layout.spans
    np.testing.assert_array_equal(
        counts[:, spans["spectrum"]].reshape(-1, 6, 16).sum(axis=2), counts[:, spans["classes"]]
    )
