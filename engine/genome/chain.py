"""Lifting places to another build with a UCSC chain file."""

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import chromosome_code, genome_with
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.jit import kernel


@kernel
def _lift(places: np.ndarray, blocks: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`blocks` has rows (first place, last place, image of the first, strand, score), by first place.

    Blocks can overlap, and the one of the best chain wins. `reach` is the last place that any block so far covers.
    """
    firsts = blocks[:, 0].copy()
    images, strands = np.full(len(places), -1), np.zeros(len(places), np.int8)
    for index, place in enumerate(places):
        best, block = -1, np.searchsorted(firsts, place, side="right") - 1
        while block >= 0 and reach[block] >= place:
            if blocks[block, 1] >= place and (best < 0 or blocks[block, 4] > blocks[best, 4]):
                best = block
            block -= 1
        if best >= 0:
            first, _, image, strand, _ = blocks[best]
            images[index], strands[index] = image + (place - first) * strand, strand
    return images, strands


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

    def lift_places(self, places: np.ndarray) -> np.ndarray:
        """Each place on the other build; -1 where it has none."""
        return self.lift(places)[0]

    def lift(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each place (chromosome << 32 | position) on the other build, and its strand there: 1, -1, or 0 for none."""
        return _lift(np.ascontiguousarray(places, np.int64), self._blocks, np.maximum.accumulate(self._blocks[:, 1]))
