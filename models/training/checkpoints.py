"""Saved training state, so that a killed run resumes to the same model."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import jax
import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import Output
from oncorigin.engine.runtime import log
from oncorigin.engine.storage import folders
from oncorigin.models.devices import is_first_host
from oncorigin.models.training.steps import TrainingState, Weights


@jax.tree_util.register_dataclass
@dataclass
class Progress:
    """How far a run has come."""

    step: int
    state: TrainingState
    best: Weights  # by validation accuracy
    best_accuracy: float
    best_step: int
    history: dict[str, np.ndarray]  # a value for each step of the whole run; NaN where there is none


@dataclass(frozen=True)
class Checkpoints:
    """Keeps nothing without a folder. The folder's maker sees to it that it belongs to this very run."""

    folder: Path | None = None
    program: str = ""  # a hash of the user's own code, which the folder's name cannot reflect

    def restore(self, start: Progress) -> Progress:
        """The latest progress that was saved whole, else `start`."""
        for saved in sorted(self.folder.glob("step-*"), reverse=True) if self.folder else ():
            try:
                stored = folders.Stored(saved, "checkpoint")
                arrays = folders.unpack_arrays(stored["arrays"]).values()
            except InputError as error:
                log.warning("Passing over a checkpoint: %s", error)
                continue
            if stored.manifest.get("program") != self.program:
                log.warning("Passing over a checkpoint of another network or optimiser")
                continue
            structure, fresh = jax.tree.structure(start), jax.tree.leaves(start)
            leaves = [
                array.view(own.dtype).copy() if hasattr(own, "dtype") else array.item()
                for array, own in zip(arrays, fresh, strict=True)
            ]
            progress: Progress = jax.tree.unflatten(structure, leaves)
            log.info("Resuming from step %s", f"{progress.step:,}")
            return progress
        return start

    def save(self, progress: Progress) -> None:
        if not self.folder or not is_first_host():
            return
        target = self.folder / f"step-{progress.step:012}"
        others = [folder for folder in self.folder.glob("step-*") if folder != target]
        arrays = folders.pack_arrays({str(at): np.asarray(leaf) for at, leaf in enumerate(jax.tree.leaves(progress))})
        output = Output(target, "checkpoint", force=True)
        folders.save(output, "checkpoint", {"program": self.program}, {"arrays": arrays})
        for folder in others:
            shutil.rmtree(folder)
