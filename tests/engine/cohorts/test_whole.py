import numpy as np
import pytest

import oncorigin
from oncorigin.engine.cohorts.mutations.whole import FEW_SAMPLES
from oncorigin.engine.features.blocks.substitutions import Spectrum
from tests.support import random_exomes, stacked


@pytest.mark.parametrize(
    "blocks",
    [["bins", "spectrum", "drivers"], ["drivers", Spectrum(6)], ["coding", "classes", "indels", "spectrum", "bins"]],
)
def test_a_few_samples_are_counted_as_the_sampler_counts_them(blocks):
    calls = random_exomes({"a": 1, "b": 40, "c": 6000}).to_pydict()
    calls["context"][::3] = [None] * len(calls["context"][::3])
    cohort = oncorigin.ingest(calls, build="GRCh37", blocks=blocks)
    assert len(cohort) <= FEW_SAMPLES
    np.testing.assert_array_equal(stacked(cohort.whole_batches([2, 0, 1])), cohort.features([2, 0, 1]))
    # Draws above a half subtract from the full counts, which come from the same code.
    most = cohort.augment(0.9, samples=[2])[0].counts
    np.testing.assert_array_equal(most, cohort.augment(0.9, samples=[2], layout="sparse")[0].to_csr().toarray())
