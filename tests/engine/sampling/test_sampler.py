"""Evidence that a draw is a uniform subset of exact size, and depends on nothing but its key."""

import math
import pickle
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

import oncorigin
from oncorigin.blocks import Regions
from oncorigin.engine.features.encoding import cell_map
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES, Region, driver_genes
from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.sampling.noise import SPECTRA
from tests.support import counts_of, random_calls, random_cohort, stacked, vcf, write

SIZES = {"a": 1, "b": 2, "c": 63, "d": 64, "e": 90, "f": 700, "g": 20_000}
UNLIKELY = 1e-4


@pytest.fixture(scope="module")
def mixed():
    return random_cohort(SIZES)


def one_per_bin(n, samples=("s",)):
    """Each SNV has a bin of its own, so a row's first n counts are the subset itself."""
    places = [(name, at) for name in samples for at in range(n)]
    columns = {"sample": [name for name, _ in places], "pos": [1000 * at + 1 for _, at in places]}
    table = pa.table({**columns, "chrom": ["1"] * len(places), "ref": ["C"] * len(places), "alt": ["T"] * len(places)})
    bins = [Region(str(at), 0, 1000 * at + 1, 1000 * at + 1) for at in range(n)]
    return oncorigin.ingest(table, build="GRCh37").with_blocks([Regions("bins", bins), "spectrum"])


def plain_counts(rows):
    """The counting rules, written again with no care for speed."""
    counts, genes = Counter(), driver_genes(BUILDS["GRCh37"])
    for row in rows:
        text = row["context"][0] + row["ref"] + row["alt"] + row["context"][2]
        if row["ref"] in "AG":
            left, ref, alt, right = text.translate(str.maketrans("ACGT", "TGCA"))
            text = right + ref + alt + left
        counts["{}[{}>{}]{}".format(*text)] += 1
        if row["chrom"] not in "XY":
            counts[f"chr{row['chrom']}.{(row['pos'] - 1) // 1_000_000}"] += 1
        on = CHROMOSOMES.index(row["chrom"])
        counts.update(gene.name for gene in genes if gene.chromosome == on and gene.start <= row["pos"] <= gene.end)
    return dict(counts)


def test_features_equal_a_plain_count(mixed):
    rows = random_calls(SIZES).to_pylist()
    for name in SIZES:
        assert counts_of(mixed, name) == plain_counts(row for row in rows if row["sample"] == name)
    assert (mixed.layout.bins, mixed.layout.width) == (2897, 3292)


@pytest.mark.parametrize("percent", [1, 2, 5, 10, 25, 50, 51, 70, 99, 100])
def test_sizes_are_exact_and_draws_are_subsets(mixed, percent):
    (batch,), full = mixed.augment(percent / 100, 20), mixed.features()
    assert mixed.layout.sizes(batch.counts).tolist() == [
        size * percent // 100 for size in SIZES.values() for _ in range(20)
    ]
    assert (batch.counts <= full[batch.sample]).all()


@pytest.mark.parametrize("rate", [0.03, 0.3, 0.8])
def test_all_blocks_count_the_same_draw(tmp_path, rate):
    contexts = [name for name in CHANNELS for _ in range(10)]
    records = [
        f"1 {at * 1000 + 5} {name[2]} {name[4]} PASS TNC={name[0]}{name[2]}{name[6]}"
        for at, name in enumerate(contexts)
    ]
    genes = write(tmp_path / "g.bed", "".join(f"1\t{at * 10_000}\t{at * 10_000 + 10_000}\tg{at}\n" for at in range(96)))
    cohort = oncorigin.ingest(write(tmp_path / "s.vcf", vcf(records)), genes=genes, bin_size=10_000)
    counts, blocks = stacked(cohort.augment(rate, 10)), cohort.layout.spans
    assert counts.any()
    assert (counts[:, :96] == counts[:, blocks["spectrum"]]).all()
    assert (counts[:, :96] == counts[:, blocks["drivers"]]).all()


@pytest.mark.parametrize(("n", "rate"), [(6, 0.5), (8, 0.25), (7, 0.72), (40, 0.05), (70, 0.98)])
def test_every_subset_is_equally_likely(n, rate):
    subsets, tallies = np.unique(
        np.packbits(stacked(one_per_bin(n).augment(rate, 60_000))[:, :n], axis=1), axis=0, return_counts=True
    )
    assert len(subsets) == math.comb(n, int(n * rate))
    assert stats.chisquare(tallies).pvalue > UNLIKELY


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.37, 0.7])
def test_counts_follow_the_hypergeometric_law(rate):
    n, marked, draws = 1000, 300, 20_000
    kept = stacked(one_per_bin(n).augment(rate, draws))[:, :n]
    law, found = stats.hypergeom(n, marked, round(n * rate)), kept[:, 100 : 100 + marked].sum(axis=1)
    edges = np.unique(law.ppf(np.linspace(0.02, 0.98, 20)))
    expected = np.diff([0, *law.cdf(edges), 1]) * draws
    assert stats.chisquare(np.bincount(np.searchsorted(edges, found)), expected).pvalue > UNLIKELY
    assert np.abs(kept.mean(axis=0) - rate).max() < 5 * math.sqrt(rate * (1 - rate) / draws)


@pytest.mark.parametrize("rate", [0.04, 0.4])
def test_copies_samples_and_seeds_are_independent(rate):
    n, draws = 200, 5000
    cohort, k = one_per_bin(n, ["s", "t"]), round(n * rate)
    first, second = stacked(cohort.augment(rate, draws))[:, :n].reshape(2, draws, n)
    reseeded = stacked(cohort.augment(rate, draws, seed=1, samples=["s"]))[:, :n]
    law = stats.hypergeom(n, k, k)
    for other in (np.roll(first, 1, axis=0), second, reseeded):
        shared = (first & other).sum(axis=1)
        assert abs(shared.mean() - law.mean()) < 4 * law.std() / math.sqrt(draws)
        assert shared.std() == pytest.approx(law.std(), rel=0.06)


@pytest.mark.parametrize(("threads", "batch_size", "shuffle"), [(2, 7, False), (5, 512, True), (1, 1, True)])
def test_rows_do_not_depend_on_threads_batches_or_order(mixed, threads, batch_size, shuffle):
    expected = stacked(mixed.augment(0.3, 9, seed=4, threads=1))
    batches = list(mixed.augment(0.3, 9, seed=4, threads=threads, batch_size=batch_size, shuffle=shuffle))
    places = np.concatenate([batch.sample * 9 + batch.copy for batch in batches])
    assert sorted(places) == list(range(len(expected)))
    assert (places != np.arange(len(places))).any() == shuffle
    assert (stacked(batches) == expected[places]).all()


def test_rows_do_not_depend_on_the_rest_of_the_cohort(mixed):
    alone = oncorigin.ingest(random_calls(SIZES).slice(220, 700), build="GRCh37")
    assert (stacked(alone.augment(0.1, 5)) == stacked(mixed.augment(0.1, 5, samples=["f"]))).all()


def test_an_empty_sample_draws_zeros(tmp_path):
    cohort = oncorigin.ingest(write(tmp_path / "s.vcf", vcf([])))
    assert cohort.samples == ["s"]
    assert not stacked(cohort.augment(0.7, 3)).any()


def test_a_huge_tumour_overflows_nothing():
    n = 2_500_000
    table = pa.table(
        {"chrom": pa.repeat("2", n), "pos": np.arange(n) + 1, "ref": pa.repeat("C", n), "alt": pa.repeat("T", n)}
    )
    cohort = oncorigin.ingest(table, build="GRCh37")
    assert counts_of(cohort) == {"chr2.0": 1_000_000, "chr2.1": 1_000_000, "chr2.2": 500_000, "C>T": n}
    for rate, dtype in ((0.02, np.uint16), (0.03, np.uint32), (0.7, np.uint32)):
        counts = stacked(cohort.augment(rate, 2))
        assert counts.dtype == dtype
        assert counts[:, :2897].sum(axis=1).tolist() == cohort.layout.sizes(counts).tolist() == [round(n * rate)] * 2


def test_bin_edges_and_overlapping_genes(tmp_path):
    genes = write(tmp_path / "g.bed", "chr1\t999998\t1000001\tA\nchr1\t1000000\t1000005\tB\nchrX\t9\t10\tC\n")
    places = ["1 999998", "1 999999", "1 1000000", "1 1000001", "1 1000006", "1 249250621", "X 10"]
    cohort = oncorigin.ingest(write(tmp_path / "s.vcf", vcf([f"{place} C T" for place in places])), genes=genes)
    assert counts_of(cohort) == {"chr1.0": 3, "chr1.1": 2, "chr1.249": 1, "C>T": 7, "A": 3, "B": 1, "C": 1}
    assert counts_of(oncorigin.recount(cohort, bin_size=200_000_000, sex_bins=True)) == {
        "chr1.0": 5,
        "chr1.1": 1,
        "chrX.0": 1,
        "C>T": 7,
        "A": 3,
        "B": 1,
        "C": 1,
    }


def test_false_calls_have_their_share_and_spectrum(mixed):
    clean, noisy = (
        stacked(mixed.augment(0.5, 20, samples=["g"], noise=noise, noise_spectrum="blood")) for noise in (0, 0.2)
    )
    added = noisy.astype(int) - clean
    assert added.min() == 0
    assert mixed.layout.sizes(added).tolist() == [2500] * 20
    spectrum = added[:, mixed.layout.spans["spectrum"]].sum(axis=0)
    assert stats.chisquare(spectrum, SPECTRA["blood"] * spectrum.sum()).pvalue > UNLIKELY
    lengths = BUILDS["GRCh37"].lengths
    assert added[:, :2897].sum() / 50_000 == pytest.approx(sum(lengths[:22]) / sum(lengths), abs=0.006)


def test_the_stream_is_endless_with_a_rate_for_each_row(mixed):
    batches = list(islice(mixed.stream([0.1, 0.5], batch_size=70), 6))
    for batch in batches:
        assert set(batch.rate) == {0.1, 0.5}
        assert (mixed.layout.sizes(batch.counts) == mixed.sizes[batch.sample] * (batch.rate * 10).round() // 10).all()
        assert np.bincount(batch.sample).tolist() == [10] * 7
    large = np.concatenate([batch.counts[batch.sample == 6] for batch in batches])
    assert len(np.unique(large, axis=0)) == len(large)


def test_draws_serve_by_index_as_arrow_and_as_csr(mixed):
    draws = mixed.augment(0.2, 4, batch_size=5)
    whole, batch = stacked(draws), pickle.loads(pickle.dumps(draws))[2]
    assert (batch.counts == whole[10:15]).all()
    assert (draws.take([27, 3]).counts == whole[[27, 3]]).all()
    assert (batch.to_csr().toarray() == batch.counts).all()
    assert batch.to_arrow()["counts"].to_pylist() == batch.counts.tolist()
    with pytest.raises(IndexError):
        draws.take([28])


@pytest.mark.parametrize(
    "wrong", [{"rate": 0}, {"rate": 2}, {"rate": "a"}, {"copies": 0}, {"seed": -1}, {"noise": 1}, {"samples": ["?"]}]
)
def test_bad_arguments_are_refused(mixed, wrong):
    with pytest.raises(oncorigin.InputError):
        mixed.augment(**{"rate": 0.5, **wrong})


@pytest.mark.parametrize("rate", [0.02, 0.3, 0.8])
def test_fine_bins_with_wide_cells_count_the_same_draw(mixed, rate):
    fine = oncorigin.recount(mixed, bin_size=10_000)
    assert cell_map(fine.layout).cell_count > 2**16
    coarse, counts = mixed.augment(rate, 2)[0].counts, fine.augment(rate, 2)[0].counts
    starts = [
        at for at, name in enumerate(fine.feature_names[: fine.layout.bins]) if int(name.split(".")[1]) % 100 == 0
    ]
    summed = np.add.reduceat(counts[:, : fine.layout.bins], starts, axis=1)
    np.testing.assert_array_equal(np.hstack([summed, counts[:, fine.layout.bins :]]), coarse)
