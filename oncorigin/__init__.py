"""Tells which tissue a cancer came from, by its somatic mutations or DNA methylation. For research only."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oncorigin import blocks as blocks
    from oncorigin import plots as plots
    from oncorigin.engine.cohorts.base import Cohort as Cohort
    from oncorigin.engine.cohorts.mutations.recount import recount as recount
    from oncorigin.engine.errors import InputError as InputError
    from oncorigin.engine.export.features import write_features as write_features
    from oncorigin.engine.export.shards import write_augmented as write_augmented
    from oncorigin.engine.genome.fetch import fetch as fetch
    from oncorigin.engine.ingest.ingest import ingest as ingest
    from oncorigin.engine.sampling.batches import Batch as Batch
    from oncorigin.engine.sampling.batches import SparseBatch as SparseBatch
    from oncorigin.engine.sampling.batches import VariantBatch as VariantBatch
    from oncorigin.models.model import Model as Model
    from oncorigin.models.prefetching import prefetch as prefetch
    from oncorigin.models.training.search import tune as tune
    from oncorigin.models.training.train import train as train
    from oncorigin.workflows.cross_validate import cross_validate as cross_validate
    from oncorigin.workflows.demo import demo as demo
    from oncorigin.workflows.evaluate import embed as embed
    from oncorigin.workflows.evaluate import evaluate as evaluate
    from oncorigin.workflows.explain import explain as explain
    from oncorigin.workflows.info import info as info
    from oncorigin.workflows.predict import predict as predict
    from oncorigin.workflows.study import study as study

__version__ = "0.2.0"

# Names are imported on first use, so that `--help` loads no Numba and ingest no JAX.
_HOMES = {
    "Batch": "engine.sampling.batches",
    "SparseBatch": "engine.sampling.batches",
    "VariantBatch": "engine.sampling.batches",
    "blocks": "blocks",
    "Cohort": "engine.cohorts.base",
    "InputError": "engine.errors",
    "Model": "models.model",
    "cross_validate": "workflows.cross_validate",
    "embed": "workflows.evaluate",
    "plots": "plots",
    "demo": "workflows.demo",
    "evaluate": "workflows.evaluate",
    "explain": "workflows.explain",
    "fetch": "engine.genome.fetch",
    "info": "workflows.info",
    "ingest": "engine.ingest.ingest",
    "prefetch": "models.prefetching",
    "predict": "workflows.predict",
    "recount": "engine.cohorts.mutations.recount",
    "study": "workflows.study",
    "train": "models.training.train",
    "tune": "models.training.search",
    "write_augmented": "engine.export.shards",
    "write_features": "engine.export.features",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'oncorigin' has no attribute {name!r}")
    home = import_module(f"oncorigin.{_HOMES[name]}")
    return home if name == _HOMES[name] else getattr(home, name)


def __dir__() -> list[str]:
    return __all__
