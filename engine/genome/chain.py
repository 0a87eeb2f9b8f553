"""Lifting SNVs to another build with a UCSC chain file."""

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import chromosome_code, genome_with
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.jit import kernel
from oncorigin.engine.variants.snvs import ALT, CONTEXT, NO_CONTEXT, PLACE, REF, Snvs


@kernel
def _lift(keys: np.ndarray, blocks: np.ndarray, reach: np.ndarray) -> None:
    """`blocks` has rows (first place, last place, image of the first, step, score), by first place."""
    firsts = blocks[:, 0].copy()
    for index, key in enumerate(keys):
        place, best = key >> PLACE, -1
        block = np.searchsorted(firsts, place, side="right") - 1
        while block >= 0 and reach[block] >= place:
            if blocks[block, 1] >= place and (best < 0 or blocks[block, 4] > blocks[best, 4]):
                best = block
            block -= 1
        if best < 0:
            keys[index] = ~key
            continue
        first, _, image, step, _ = blocks[best]
        rest, context = key & (1 << PLACE) - 1, key >> CONTEXT & 31
        if step < 0:  # the other strand: complement the alleles, and swap and complement the flanks
            rest ^= 3 << REF | 3 << ALT
            if context < NO_CONTEXT:
                rest ^= (context ^ 15 - (context % 4 * 4 + context // 4)) << CONTEXT
        keys[index] = image + (place - first) * step << PLACE | rest


class Chain:
    """A chain file's aligned blocks. Its own headers say which builds it joins."""

    def __init__(self, path: PathLike) -> None:
        self.name = str(path)
        blocks, sources, targets = [], {}, {}
        with InputFile(path) as file:
            file.require_text()
            lines = (line for block in file.blocks() for line in block.decode("latin-1").splitlines())
            unfinished = number = 0
            try:
                for number, line in enumerate(lines, 1):  # noqa: B007 (the error names it)
                    cells = line.split()
                    if not cells or line.startswith("#"):
                        continue
                    if (cells[0] == "chain") == bool(unfinished):
                        raise ValueError
                    if cells[0] == "chain":
                        score, source, target = int(float(cells[1])), *map(chromosome_code, (cells[2], cells[7]))
                        start, end, size, image, image_end = (int(cells[at]) for at in (5, 6, 8, 10, 11))
                        sources[source], targets[target], unfinished = int(cells[3]), size, 1
                        step = -1 if cells[9] == "-" else 1
                        if cells[4] != "+" or not 0 <= image <= image_end <= size < 2**31:
                            raise ValueError
                        continue
                    length, gap, image_gap = [*map(int, cells), 0, 0][:3]
                    if source >= 0 and target >= 0:
                        place, first = source << 32 | start + 1, image + 1 if step > 0 else size - image
                        blocks.append((place, place + length - 1, target << 32 | first, step, score))
                    start, image, unfinished = start + length + gap, image + length + image_gap, len(cells) > 1
                    if min(length, gap, image_gap) < 0 or not (unfinished or (start, image) == (end, image_end)):
                        raise ValueError
            except ValueError, IndexError:
                raise InputError(f"{path}, line {number}: not a line of a chain file") from None
        if unfinished or not blocks:
            raise InputError(f"{path}: cut off, or has no chain between chromosomes 1 to 22, X or Y")
        self.source, self.target = (
            genome_with({code: size for code, size in sizes.items() if code >= 0}) for sizes in (sources, targets)
        )
        self._blocks = np.array(sorted(blocks))

    def lift(self, snvs: Snvs) -> None:
        """Move the SNVs in place, and negate those that have no place on the other build."""
        _lift(snvs.keys, self._blocks, np.maximum.accumulate(self._blocks[:, 1]))
