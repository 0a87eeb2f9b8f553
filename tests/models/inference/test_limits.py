import numpy as np

from oncorigin.models.guards.kinds import ARTEFACTS, BLOOD, GUARDS
from oncorigin.models.inference.limits import Limits
from oncorigin.models.inference.track_record import Tally, tally_of

LIMITS = Limits("SNVs", fewest=5, most=1000, assays=[], without_context=1.0)


def test_the_reason_is_what_takes_most_from_the_best_answer():
    best = np.array([0.99, 0.99, 0.99, 0.82, 0.99, 0.99])
    doubts = {ARTEFACTS: np.array([0.05, 0.5, 0.1, 0.05, 0, 0]), BLOOD: np.array([0.05, 0.1, 0.15, 0, 0, 0])}
    sizes, unlike = np.array([50, 50, 50, 50, 2, 2]), np.array([""] * 5 + ["unlike"], object)
    assert LIMITS.refusals(np.c_[best, 1 - best], sizes, unlike, doubts).tolist() == [
        "",
        GUARDS[ARTEFACTS].reason,
        GUARDS[BLOOD].reason,
        LIMITS.unsure,
        "too few SNVs: 2, and the model needs 5",
        "unlike",
    ]


def test_a_track_record_is_summed_by_tissue():
    record = {"calls": {"Lung": [9, 10], "Skin": [5, 5]}, "uncalled": {"Lung": [1, 4]}}
    assert (tally_of(record), tally_of(record, "Lung"), tally_of(record, called=False)) == ((14, 15), (9, 10), (1, 4))
    assert tally_of(record, "Eye").interval == (0, 1)
    assert Tally(5, 5).interval[0] < 0.6
