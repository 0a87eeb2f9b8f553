"""The shape of the code that docs/architecture.md describes."""

import re

import pytest

from tests.support import ROOT

# Each part of the engine imports only from those before it. `storage` and the files beside these serve all.
ENGINE = ["io", "genome", "variants", "methylation", "features", "sampling", "cohorts", "export", "ingest"]
SOURCE = [path for top in ("engine", "models", "oncorigin") for path in (ROOT / top).rglob("*.py")]


def importing(folder, pattern):
    files = (ROOT / folder).rglob("*.py")
    return [str(path) for path in files if re.search(rf"(?m)^\s*(from|import) ({pattern})", path.read_text())]


def test_data_flows_from_the_engine_to_the_front_door():
    assert not importing("engine", r"oncorigin\.(?!engine)|jax|flax|optax")
    assert not importing("models", r"oncorigin\.(?!engine|models)")


@pytest.mark.parametrize("part", ENGINE[:-1])
def test_each_part_of_the_engine_imports_only_earlier_ones(part):
    later = "|".join(ENGINE[ENGINE.index(part) + 1 :])
    assert not importing(f"engine/{part}", rf"oncorigin\.engine\.({later})\b")


def test_only_the_modalities_ask_which_kind_of_data_they_have():
    asks = re.compile(r"""kind [!=]= ["'](mutations|methylation)|isinstance\([\w.]+, (\w+nCohort|(Probe)?Layout)\)""")
    outside = [path for path in SOURCE if not {"engine", "modalities"} & set(path.relative_to(ROOT).parts)]
    assert len(outside) > 40
    assert not [str(path) for path in outside if asks.search(path.read_text())]
