import itertools
from collections import Counter

import numpy as np
import polars as pl
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.blocks import Block, Coding, Expression, Hits, Hotspots, Regions, Spectrum
from oncorigin.engine.features.block import block_names, hits_of
from tests.support import calls, counts_of, random_exomes, stacked, vcf, write

G12D, TERT = "12 25398284 C T", "5 1295228 G A"


@pytest.fixture(scope="module")
def exomes():
    return oncorigin.ingest(random_exomes({"a": 3, "b": 80, "c": 4000}), build="GRCh37")


class Odd(Block):
    name = "odd"

    def columns(self, genome):
        return ["even position", "odd position"]

    def assign(self, variants):
        return variants.position % 2


def counted(cohort, *blocks):
    return counts_of(cohort.with_blocks(blocks))


def test_coding_changes_come_from_position_and_alleles_alone():
    changes = ["7578406 C T", "7578410 ACG -", "7578420 A -", "7578430 - AC", "7578556 T C", "7578600 A C"]
    cohort = calls(*(f"s 17 {change}" for change in changes))
    assert counted(cohort, "coding") == {"TP53 substitution": 2, "TP53 in-frame": 1, "TP53 frameshift": 2}
    assert counted(cohort, "drivers") == {"TP53": 3}
    assert counted(calls("s 17 7675088 C T", build="GRCh38"), Coding(["TP53"])) == {"TP53 substitution": 1}


def test_a_mafs_and_a_vcfs_indel_count_alike(tmp_path):
    from_vcf = oncorigin.ingest(write(tmp_path / "s.vcf", vcf(["17 7578409 TACG T", "17 7578430 G GT", "1 9 GC G"])))
    from_maf = calls("s 17 7578410 ACG -", "s 17 7578430 - T", "s 1 10 C -")
    expected = {"TP53 in-frame": 1, "TP53 frameshift": 1, "del 3": 1, "ins 1 T": 1, "del 1 C": 1}
    assert counted(from_vcf, "coding", "indels") == counted(from_maf, "coding", "indels") == expected
    assert from_vcf.variants().equals(from_maf.variants())
    assert not from_maf.features().any()


def test_doublets_do_not_depend_on_how_they_were_written():
    joined = calls("s 1 100 GG AA", "s 1 200 ACG TTT", "s 1 300 C T", "t 1 301 C T")
    apart = calls("s 1 100 G A", "s 1 101 G A", *(f"s 1 {200 + at} {ref} T" for at, ref in enumerate("ACG")))
    assert counted(joined, "doublets") == counted(apart, "doublets") == {"CC>NN": 1, "3+ bases": 1}
    assert Counter(joined.variants()["class"]) == {"multi_base": 5, "snv": 2}


def test_wider_contexts_are_named_on_the_pyrimidine_strand():
    cohort = calls("sample chrom pos ref alt context", "s 1 100 C T TACGG", "s 1 200 G A CCGTA")
    assert counted(cohort, "pentanucleotides") == {"TA[C>T]GG": 2}
    assert counted(cohort, "mutation_types") == {"C..T": 2, "AC..AT": 2, "CG..TG": 2, "ACG..ATG": 2}
    assert [cohort.with_blocks(name).layout.width for name in ("pentanucleotides", "mutation_types")] == [1536, 150]


def test_hotspots_are_learned_from_the_given_donors_only():
    lines = [f"{name} {G12D} p.G12D" for name in "abcd"] + [f"{name} {TERT} ." for name in "abcd"]
    lines += [f"{name} 12 25398284 C A p.G12V" for name in "aefg"]
    cohort = calls("sample chrom pos ref alt protein_change", *lines)
    hotspots = Hotspots.learn(cohort, np.arange(5))
    assert hotspots.labels == ("TERT 5:1295228 C>T", "KRAS G12D")
    assert cohort.features(blocks=hotspots).sum(axis=0).tolist() == [4, 4]
    assert not Hotspots.learn(cohort.with_columns(donor="one"), np.arange(7)).labels
    shifted = hotspots.also_on("GRCh38", lambda places: places + 7)
    assert counted(calls("s 12 25398291 C T", build="GRCh38"), shifted) == {"KRAS G12D": 1}


def test_a_block_that_cannot_be_filled_is_unknown_not_zero():
    cohort = calls("sample chrom pos ref alt vaf", "a 17 7578406 C T 0.25", "b 17 7578406 C T NA")
    cohort = cohort.with_columns(assay=["ACCESS129", ""]).with_blocks(["allele_fractions", Coding(["TP53", "TTN"])])
    assert cohort.known.tolist() == [[True, True], [False, True]]
    table = cohort.to_polars()
    assert table["allele fraction 0.2 to 0.3"].to_list() == [1, None]
    assert table["TTN substitution"].to_list() == [None, 0]
    draws = cohort.augment(1)
    assert (draws.covariate_names, draws[0].covariates.tolist()) == (["known:allele_fractions"], [[1], [0]])


def test_regions_may_overlap_and_count_indels(tmp_path):
    bed = write(tmp_path / "e.bed", "1\t50\t200\tz\n1\t99\t100\tTP53\n2\t0\t10\tz\n")
    cohort = calls("s 1 100 C T", "s 1 150 AC -", "s 2 10 C T", "s 2 11 C T")
    assert counted(cohort, Regions("mine", bed)) == {"z": 3, "TP53": 1}
    assert cohort.with_blocks(["drivers", Regions("mine", bed)]).feature_names[-2:] == ["z", "mine:TP53"]


def test_every_route_through_the_kernel_gives_the_blocks_own_answer(exomes):
    """The plain twin of the kernel: each block's `assign`, counted by NumPy."""
    names = [name for name in block_names() if name != "hotspots"]
    cohort = exomes.with_blocks([Odd(), *reversed(names)])
    variants, features = cohort.variant_table, cohort.features()
    for block in cohort.layout.blocks:
        rows, columns = hits_of(block, variants)
        expected = np.zeros((3, block.width(variants.genome)), int)
        np.add.at(expected, (variants.sample[rows], columns), 1)
        np.testing.assert_array_equal(features[:, cohort.layout.spans[block.name]], expected, block.name)


@pytest.mark.parametrize("rate", [0.03, 0.8])
def test_a_draw_does_not_depend_on_the_blocks_or_their_order(exomes, rate):
    usual = exomes.with_blocks(["bins", "spectrum", "drivers", "indels"])
    whole = stacked(usual.augment(rate, 2, noise=0))
    for names in (*itertools.permutations(["bins", "spectrum", "drivers"], 2), ["drivers"], ["indels", "bins"]):
        expected = np.hstack([whole[:, usual.layout.spans[name]] for name in names])
        np.testing.assert_array_equal(stacked(exomes.augment(rate, 2, blocks=names)), expected, str(names))


def test_an_expression_counts_what_polars_does(exomes):
    low, kinds = pl.col("allele_fraction") < 0.1, ["deletion", "insertion"]
    by_kind = Expression("kind", pl.when(pl.col("class").is_in(kinds)).then("class"), kinds)
    expected = (
        exomes.variants().group_by("sample").agg(low.sum(), *((pl.col("class") == k).sum().alias(k) for k in kinds))
    )
    found = exomes.features(blocks=[Expression("low", low), by_kind])
    np.testing.assert_array_equal(found, expected.sort("sample").drop("sample").to_numpy())


def test_a_users_block_is_stored_as_counts_and_never_as_code(exomes, tmp_path):
    own = exomes.with_blocks([Odd(), "spectrum"])
    own.save(tmp_path / "cohort")
    opened = oncorigin.Cohort.load(tmp_path / "cohort")
    np.testing.assert_array_equal(stacked(opened.augment(0.5)), stacked(own.augment(0.5)))
    for change in (lambda one: one.with_blocks(["indels", "odd"]), lambda one: one.subset(["c"]).cut_to("ACCESS129")):
        np.testing.assert_array_equal(change(opened).features(), change(own).features())
    np.testing.assert_array_equal(own.with_blocks("odd").matching(opened.layout).features(), own.features())
    with pytest.raises(InputError, match="'odd' is the user's own"):
        exomes.matching(opened.layout)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (np.zeros(5, int), r"shape \(2,\).*shape \(5,\)"),
        (np.zeros(2), "gave float64"),
        (np.array([0, 2]), "has 2 columns, and gave the column 2"),
        (Hits(np.array([7]), np.array([0])), "gave the variant 7"),
    ],
)
def test_a_wrong_answer_never_reaches_the_kernel(answer, message):
    wrong = type("Wrong", (Odd,), {"assign": lambda *_: answer})()
    with pytest.raises(InputError, match=message):
        calls("s 1 5 C T", "s 1 9 C T").with_blocks([wrong])


def test_classes_let_calls_without_contexts_fill_a_layout_of_96(exomes):
    layout = exomes.with_blocks([Spectrum(96), "classes"]).layout
    bare = calls("s 1 5 C T").matching(layout)
    assert (counts_of(bare), bare.known.tolist()) == ({"C>T": 1}, [[False, True]])
    assert layout.sizes(bare.features()).tolist() == [1]


def test_too_fine_bins_are_refused_at_once():
    with pytest.raises(InputError, match="limit of 400,000; bins of 1,000 bases"):
        calls("s 1 5 C T", bin_size=1000)


def test_recount_keeps_what_it_is_not_given(tmp_path):
    genes = write(tmp_path / "g.bed", "1\t0\t10\tmine\n")
    cohort = calls("s 1 5 C T", "s X 5 C T", genes=genes, sex_bins=True, bin_size=500_000)
    assert oncorigin.recount(cohort, bin_size=2_000_000).layout.genes == ("mine",)
    assert "chrX.0" in oncorigin.recount(cohort, bin_size=2_000_000).feature_names
    narrower = oncorigin.recount(cohort, sex_bins=False)
    assert (narrower.layout.bin_size, "chrX.0" in narrower.feature_names) == (500_000, False)


def test_a_block_of_the_same_name_with_other_settings_is_counted_again(exomes):
    class Below(Odd):
        def __init__(self, limits):
            self.limits = limits

        def assign(self, variants):
            return np.where(variants.allele_fraction < self.limits[1000], 0, -1)

    def listed(last):
        return Expression("odd", pl.col("pos").is_in([*range(50), *exomes.variants()["pos"][:last], *range(50)]))

    limits = np.full(2000, 0.1)
    for first, second in (
        (Below(limits), Below(np.where(np.arange(2000) == 1000, 0.3, limits))),
        (listed(1), listed(9)),
    ):
        again, fresh = exomes.with_blocks([first]).features(blocks=[second]), exomes.features(blocks=[second])
        assert again.sum() == fresh.sum() > exomes.features(blocks=[first]).sum()


def test_an_expression_sees_the_samples_names(exomes):
    assert exomes.features(blocks=Expression("a", pl.col("sample") == "a")).ravel().tolist() == [3, 0, 0]
