import numpy as np
import pytest
from scipy.special import log_softmax

from oncorigin.models.evaluation.metrics import calibration_error
from oncorigin.models.inference.calibration import Calibration
from oncorigin.models.inference.scoring import Scored


def overconfident(seed, rows=8000):
    """Scores that are three times too sharp for small draws, and right for large ones."""
    rng = np.random.default_rng(seed)
    sizes, logits = rng.choice([10, 1000], rows), rng.normal(0, 1.5, (rows, 6))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    scores = log_softmax(logits * np.where(sizes == 10, 3, 1)[:, None], axis=1)
    return Scored(np.arange(rows), sizes, np.zeros(rows), scores, np.zeros((rows, 0))), truth


def test_probabilities_and_sets_hold_on_new_draws():
    scored, truth = overconfident(0)
    fitted = Calibration.fit(scored, scored._replace(rate=scored.rate + 0.5), truth, scored.sample, 0)
    new, truth = overconfident(1)
    assert fitted.temperatures(new) == pytest.approx(np.where(new.sizes == 10, 3, 1), rel=0.1)
    for told in (new, new._replace(rate=new.rate + 0.5)):
        shares = fitted.probabilities(told)
        assert calibration_error(shares.argmax(axis=1) == truth, shares.max(axis=1)) < 0.025
        assert fitted.sets(shares, told.rate)[new.sample, truth].mean() == pytest.approx(0.9, abs=0.015)


def test_many_draws_of_few_donors_promise_nothing():
    scored, truth = overconfident(0, 500)
    fitted = Calibration.fit(scored, scored._replace(rate=scored.rate + 1), truth, scored.sample % 8, 0)
    assert fitted.sets(fitted.probabilities(scored), scored.rate).all()
