"""Saved training state, so that a killed run resumes to the same model."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import Output
from oncorigin.engine.runtime import log
from oncorigin.engine.storage import folders
from oncorigin.models.devices import is_first_host


@dataclass(frozen=True)
class Checkpoint:
    """Keeps nothing without a folder. The folder's maker sees to it that it belongs to this very run."""

    folder: Path | None = None

    def restore(self, start: Any) -> tuple[int, Any, Any, float, int]:
        """The step, the state, and the best parameters so far with their accuracy and step."""
        for saved in sorted(self.folder.glob("step-*"), reverse=True) if self.folder else ():
            try:
                stored = folders.Stored(saved, "checkpoint")
                arrays = folders.unpack_arrays(stored["arrays"]).values()
            except InputError as error:
                log.warning("Passing over a checkpoint: %s", error)
                continue
            state, best = jax.tree.unflatten(jax.tree.structure((start, start[0])), arrays)
            step, accuracy, best_step = stored.manifest["progress"]
            log.info("Resuming from step %s", f"{step:,}")
            return step, state, best, accuracy, best_step
        return 0, start, start[0], -1.0, 0

    def save(self, step: int, state: Any, best: Any, accuracy: float, best_step: int) -> None:
        if self.folder and is_first_host():
            older = list(self.folder.glob("step-*"))
            arrays = folders.pack_arrays({str(at): array for at, array in enumerate(jax.tree.leaves((state, best)))})
            target = self.folder / f"step-{step:012}"
            folders.save(
                Output(target, "checkpoint", force=True),
                "checkpoint",
                {"progress": [step, accuracy, best_step]},
                {"arrays": arrays},
            )
            for folder in older:
                if folder != target:
                    shutil.rmtree(folder)
