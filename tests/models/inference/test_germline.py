"""A file of inherited variants gets no tissue."""

import numpy as np
import pyarrow as pa

import oncorigin
from oncorigin.engine.variants.germline import GERMLINE
from tests.support import random_calls


def test_the_same_calls_are_refused_only_at_inherited_allele_fractions():
    rng, size = np.random.default_rng(0), 20_000
    calls = random_calls({"S": size})
    for shares, refused in (([0.5, 0.5, 1], True), ([0.1, 0.3], False)):
        fractions = pa.array(rng.binomial(60, rng.choice(shares, size)) / 60)
        predicted = oncorigin.predict("spectrum", calls.append_column("vaf", fractions), build="GRCh37")
        assert (predicted.reasons[0] == GERMLINE) == refused
        if refused:
            assert predicted.tissue_calls == ["uncertain"]
            assert np.isnan(predicted.probabilities).all()
