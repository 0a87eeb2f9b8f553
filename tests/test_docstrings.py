"""The examples in docstrings, run with the demo's simulated `cohort` and a `model` of it, in an empty folder."""

import doctest
from importlib import import_module

import pytest

import oncorigin
from tests.support import ROOT

MODULES = [
    ".".join(("oncorigin", *path.relative_to(ROOT).with_suffix("").parts[top == "oncorigin" :]))
    for top in ("engine", "models", "oncorigin")
    for path in sorted((ROOT / top).rglob("*.py"))
    if ">>> " in path.read_text()
]


@pytest.mark.xdist_group("docstrings")
@pytest.mark.parametrize("name", MODULES)
def test_the_examples_give_what_they_show(name, cohort, model, simulation, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "input").symlink_to(simulation.inputs.parent)
    known = {"oncorigin": oncorigin, "cohort": cohort, "model": model}
    module = import_module(name.removesuffix(".__init__"))
    results = doctest.testmod(module, extraglobs=known, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert (results.failed, results.attempted > 0) == (0, True)
