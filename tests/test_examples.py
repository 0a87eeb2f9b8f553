"""The scripts in examples/, run as a reader would run them, on the simulated cohort of five types."""

import re
import subprocess
import sys

import pytest

from tests.support import ROOT, write

EXAMPLES = ROOT / "examples"


def accuracy_from(script, *arguments, cwd):
    """The last figure that it prints."""
    command = [sys.executable, EXAMPLES / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=300)
    assert done.returncode == 0, done.stderr
    return float(done.stdout.split()[-1])


def test_each_is_short_and_uses_only_public_names():
    for script in EXAMPLES.glob("*.py"):
        assert len(script.read_text().splitlines()) < 60
        assert not re.search(r"oncorigin\.(engine|models|workflows|reports)|\._[a-z]", script.read_text())


def test_the_transformer_learns(cohort_path, tmp_path):
    assert accuracy_from("transformer.py", cohort_path, 100, cwd=tmp_path) > 0.7


def test_the_pytorch_model_learns(cohort_path, tmp_path):
    pytest.importorskip("torch", reason="PyTorch is an optional peer")
    assert accuracy_from("pytorch_model.py", cohort_path, 100, cwd=tmp_path) > 0.9


def test_a_panel_is_judged_by_simulation(cohort_path, tmp_path):
    panel = write(tmp_path / "panel.bed", "chr1\t0\t300000\n")
    assert accuracy_from("panel_design.py", cohort_path, panel, 60, cwd=tmp_path) > 0.7
    assert (tmp_path / "panel_design.png").stat().st_size > 10_000
