import numpy as np
import pyarrow as pa

import oncorigin
from oncorigin.engine.cohorts.sketches import KEYS, Sketches, twin_pairs
from tests.support import calls, needs_data, random_calls, real_cohort


def test_a_tumour_is_known_with_contexts_added_and_some_calls_changed():
    table = random_calls({"large": 3000, "medium": 100, "small": 12, "stranger": 100})
    sketches = Sketches.of(oncorigin.ingest(table.drop(["context"]), build="GRCh37").subset(range(3)))
    extra = random_calls({"large": 200, "medium": 7, "small": 1}, seed=1)
    changed = oncorigin.ingest(pa.concat_tables([table.filter(np.arange(len(table)) % 15 > 0), extra]), build="GRCh37")
    (stored,) = Sketches.from_table(sketches.to_table())
    assert stored.recognise(changed).tolist() == [True, True, True, False]


def test_panels_that_share_only_hotspots_are_not_twins():
    hotspots = [f"p{donor} 7 {1000 * site} C T" for donor in range(5) for site in range(1, 13)]
    private = [f"{name} 3 {1000 * site} C T" for name in ("p0", "p1") for site in range(1, 4)]
    assert np.transpose(twin_pairs(calls(*hotspots, *private))).tolist() == [[0, 1]]


def test_many_copies_of_one_tumour_do_not_make_it_hotspots():
    cohort = calls(*(f"copy{copy} 7 {1000 * site} C T" for copy in range(4) for site in range(1, 41)))
    assert not len(Sketches.of(cohort).hotspots)
    assert len(twin_pairs(cohort)[0]) == 6


def test_no_key_stands_for_one_or_two_calls():
    keys = Sketches.of(
        calls("one 1 50 C T", "two 1 60 C T", "two 1 70 C T", *(f"z 2 {at} C T" for at in (5, 7, 9)))
    ).keys
    assert np.count_nonzero(keys, axis=1).tolist() == [0, 0, KEYS]


def test_the_keys_that_stored_models_hold_stay_the_same():
    assert Sketches.of(calls(*(f"s 2 {at} C T" for at in range(10, 90, 10)))).keys[0, :4].tolist() == [
        50133,
        43344,
        19668,
        62189,
    ]


def test_spectra_a_few_calls_apart_are_twins_and_draws_of_one_profile_are_not(cohort):
    rng, kind = np.random.default_rng(0), type(cohort)
    counts = rng.multinomial(2000, rng.dirichlet(np.ones(96)), len(cohort))
    spectra = kind.from_spectra(cohort.sheet, counts, {})
    assert not len(twin_pairs(spectra)[0])
    changed = kind.from_spectra(cohort.sheet, counts + rng.multinomial(5, np.full(96, 1 / 96), len(cohort)), {})
    assert Sketches.of(spectra).recognise(changed).all()


def test_an_array_is_known_after_rounding(array_cohort):
    rounded = type(array_cohort).from_betas(array_cohort.sheet, array_cohort.betas.round(2), array_cohort.layout, {})
    known = Sketches.of(array_cohort.subset(range(100))).recognise(rounded)
    assert known.tolist() == [True] * 100 + [False] * 100


@needs_data
def test_twins_among_real_panels_are_of_one_donor():
    cohort = real_cohort("panels")
    one, other = twin_pairs(cohort)
    assert len(one) > 50
    assert (cohort.donors[one] == cohort.donors[other]).all()
