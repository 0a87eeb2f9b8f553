import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy.special import softmax

import oncorigin
from oncorigin.models.explain.attribution import integrated_gradients
from oncorigin.models.explain.importance import log_modulus
from oncorigin.models.networks.catalogue import build_network
from oncorigin.models.networks.weights import weights_of
from oncorigin.reports import figures

COUNTS = np.random.default_rng(0).poisson(1.5, (5, 12)).astype(np.uint16)
TARGET = np.array([0, 1, 1, 0, 1])


def network_of(spans, layers, chained=False, activation="softplus"):
    stacks = [{"columns": span, "layers": layers, "units": 7, "activation": activation} for span in spans]
    return build_network(
        {"network": "paper", "stacks": stacks, "chained": chained, "imputes": False, "features": 12, "types": 2}
    )


def attribute(network, counts=COUNTS, **options):
    return integrated_gradients(network, counts, np.zeros(5), TARGET, np.ones(5), **options)


def test_a_linear_model_has_the_closed_form():
    network = network_of([(0, 12)], layers=0)
    kernel = weights_of(network)["output/kernel"]
    terms = COUNTS * (kernel[:, TARGET] - kernel[:, 1 - TARGET]).T
    gain = softmax(COUNTS @ kernel, axis=1)[np.arange(5), TARGET] - 0.5
    np.testing.assert_allclose(attribute(network).values, terms * (gain / terms.sum(axis=1))[:, None], atol=1e-5)


@pytest.mark.parametrize("chained", [False, True])
def test_steps_are_added_until_the_attributions_are_complete(chained):
    network, counts = network_of([(0, 6), (9, 12), (6, 9)], 2, chained, "relu"), COUNTS * 2000
    assert attribute(network, counts, tolerance=1).error.max() > 0.004
    found = attribute(network, counts)
    assert found.steps.max() > 16
    np.testing.assert_allclose(found.values.sum(axis=1), found.probability - found.baseline_probability, atol=0.002)


def test_attributions_equal_captums():
    pytest.importorskip("captum", reason="Captum is an optional peer")
    from bench.torch_peer import captum_attributions

    network = network_of([(0, 12)], layers=2, activation="relu")
    expected = captum_attributions(weights_of(network), COUNTS, TARGET, 16)
    np.testing.assert_allclose(attribute(network, tolerance=1).values, expected, atol=1e-5)


def test_the_default_model_finds_what_was_planted(model, cohort, simulation):
    explanation = oncorigin.explain(model, cohort)
    found, importance = explanation.attributions, explanation.importance
    assert explanation.feature_names == cohort.feature_names
    assert (found.probability - found.baseline_probability).mean() > 0.5
    np.testing.assert_allclose(found.values.sum(axis=1), found.probability - found.baseline_probability, atol=0.003)
    for at, name in enumerate(importance.types):
        leading = [explanation.feature_names[feature] for own, _, feature in importance.top(cohort.layout) if own == at]
        assert set(leading[:4]) <= set(simulation.planted[name])


def test_the_methylation_model_finds_its_markers(array_model, array_cohort, arrays):
    explanation = oncorigin.explain(array_model, array_cohort)
    assert not explanation.attributions.values[np.isnan(array_cohort.features())].any()
    for at, _, feature in explanation.importance.top(explanation.layout):
        assert explanation.feature_names[feature] in arrays.planted[explanation.importance.types[at]]


def test_log_modulus_scales_each_sign_apart():
    values = np.expm1([[2.0, 1, 0, 0.5, 0.25], [0, 0, 0, 0, 0]]) * [1, 1, 1, -1, -1]
    np.testing.assert_allclose(log_modulus(values), [[1, 0.5, 0, -1, -0.5], [0] * 5])


def test_a_track_that_only_speaks_for_a_type_is_red(cohort):
    figure = figures.tracks(
        cohort.layout.bins_per_chromosome, {"type": np.ones(cohort.layout.bins)}, "attribution", signed=True
    )
    assert to_hex(figure.axes[0].collections[0].get_facecolor()[0]) == figures.RED
