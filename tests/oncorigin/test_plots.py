import numpy as np
import pytest

import oncorigin
from oncorigin import InputError, plots


@pytest.fixture(scope="module")
def evaluation(model, cohort):
    return oncorigin.evaluate(model, cohort, rates=[1, 0.02], draws=2)


def test_the_figures_of_an_evaluation_show_its_numbers(evaluation):
    hidden = evaluation.to_polars().filter(rate_known=False).sort("rate")
    np.testing.assert_array_equal(plots.accuracy(evaluation).axes[0].lines[0].get_xydata(), hidden["rate", "accuracy"])
    shares = plots.confusion(evaluation, rate=0.02).axes[0].images[0].get_array()
    per_type = evaluation.to_polars("per_type").filter(rate=0.02, rate_known=False)
    np.testing.assert_allclose(shares.diagonal(), per_type["sensitivity"])
    with pytest.raises(InputError, match="no simulated plasma"):
        plots.plasma(evaluation)


def test_the_history_shows_the_loss_of_each_step_and_check(model):
    training, validation = plots.history(model).axes[0].lines
    np.testing.assert_allclose(training.get_ydata(), model.history["loss"])
    np.testing.assert_allclose(validation.get_ydata(), model.history["validation_loss"].drop_nulls())


def test_a_block_without_a_figure_of_its_own_gets_bars(model, cohort):
    explanation = oncorigin.explain(model, cohort.subset(range(5)))
    panels = plots.attributions(explanation, "drivers").axes
    assert [panel.get_title() for panel in panels] == explanation.importance.types
    assert {label.get_text() for label in panels[0].get_yticklabels()} <= set(cohort.layout.genes)
    assert repr(explanation).startswith("<Explanation of 5 samples")


def test_results_print_in_one_line(evaluation, model, cohort):
    for result in (evaluation, oncorigin.predict(model, cohort), oncorigin.embed(model, cohort), model, cohort):
        assert len(repr(result)) < 100
