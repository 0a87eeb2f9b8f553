"""The scripts in examples/, run as a reader would run them, on the simulated cohort of five types."""

import re
import runpy
import sys

import pytest

from tests.support import ROOT, write

EXAMPLES = ROOT / "examples"


@pytest.fixture
def accuracy_from(monkeypatch, capsys, tmp_path):
    """Runs a script in an empty folder, and returns the last figure that it prints."""

    def run(script, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return float(capsys.readouterr().out.split()[-1])

    return run


def test_each_is_short_and_uses_only_public_names():
    for script in EXAMPLES.glob("*.py"):
        assert len(script.read_text().splitlines()) < 60
        assert not re.search(r"oncorigin\.(engine|models|workflows|reports)|\._[a-z]", script.read_text())


def test_the_transformer_learns(accuracy_from, cohort_path):
    assert accuracy_from("transformer.py", cohort_path, 100) > 0.7


def test_the_pytorch_model_learns(accuracy_from, cohort_path):
    pytest.importorskip("torch", reason="PyTorch is an optional peer")
    assert accuracy_from("pytorch_model.py", cohort_path, 100) > 0.9


def test_a_panel_is_judged_by_simulation(accuracy_from, cohort_path, tmp_path):
    panel = write(tmp_path / "panel.bed", "chr1\t0\t300000\n")
    assert accuracy_from("panel_design.py", cohort_path, panel, 60) > 0.7
    assert (tmp_path / "panel_design.png").stat().st_size > 10_000
