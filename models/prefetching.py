"""Handing batches to a training loop of the user's own, already on the device."""

from collections import deque
from collections.abc import Iterable, Iterator

import jax
import numpy as np

from oncorigin.engine.errors import check_whole


def prefetch[Rows](
    batches: Iterable[Rows], device: jax.Device | jax.sharding.Sharding | None = None, ahead: int = 2
) -> Iterator[Rows]:
    """The same batches with JAX arrays, whose copies to `device` start `ahead` batches before they are asked for.

    Parameters
    ----------
    batches
        Those of `Cohort.augment` or `Cohort.stream`, in any layout. A stream's `position` runs `ahead` of the reader.
    device
        A device or a sharding; by default JAX's first device. Counts cross as small integers: widen them there.

    >>> batch = next(prefetch(cohort.stream(batch_size=32)))
    >>> isinstance(batch.counts, jax.Array), batch.counts.shape[0]
    (True, 32)
    """
    ahead, waiting = check_whole("ahead", ahead, 0, 1000), deque[Rows]()

    def placed(field: object) -> object:
        return jax.device_put(field, device) if isinstance(field, np.ndarray) else field

    for batch in batches:
        waiting.append(jax.tree.map(placed, batch))
        if len(waiting) > ahead:
            yield waiting.popleft()
    yield from waiting
