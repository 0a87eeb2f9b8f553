"""The columns of one variant, for the parts of a kernel that go variant by variant."""

from oncorigin.engine.arrays import Integers
from oncorigin.engine.jit import i64, step
from oncorigin.engine.sampling.kernels.arrays import Columns, Encoded
from oncorigin.engine.variants.table import CONTEXTS, GROUPS, NO_CONTEXT


@step
def columns_of_cell(found: Integers, count: int, cell: int, members: Integers, columns: Columns) -> int:
    """Write a cell's columns from `found[count]` on, and return where they end."""
    if cell < columns.direct:
        found[count] = cell
        return count + (columns.channels == 0 or cell != columns.spectrum)
    for member in range(members[cell - columns.direct], members[cell - columns.direct + 1]):
        found[count] = members[member]
        count += 1
    return count


@step
def class_of(channel: int, columns: Columns) -> int:
    """The substitution class of a false call, whose channel is one of the row's 96, or else one of 6."""
    return i64(channel) // NO_CONTEXT if columns.channels == 96 else i64(channel)


@step
def _group_of(edges: Integers, index: int) -> int:
    """The last edge that is not past `index`, by a binary search without branches."""
    group = 0
    for stride in (64, 32, 16, 8, 4, 2, 1):
        group += stride * (edges[min(group + stride, GROUPS)] <= index)
    return group


@step
def columns_of_variant(found: Integers, cohort: Encoded, sample: int, index: int, columns: Columns) -> int:
    """Write the columns of a sample's variant number `index` to `found`, and return how many they are."""
    count, snv = 0, cohort.offsets[sample] + index
    if snv < cohort.offsets[sample + 1]:
        group = _group_of(cohort.edges[sample], index)
        substitution = group // CONTEXTS
        if columns.channels:
            found[0] = columns.spectrum + (group - substitution if columns.channels == 96 else substitution)
            count = i64(columns.channels != 96 or group % CONTEXTS != NO_CONTEXT)
        if columns.classes >= 0:
            found[count] = columns.classes + substitution
            count += 1
        if len(cohort.cells):
            count = columns_of_cell(found, count, i64(cohort.cells[snv]), cohort.members, columns)
    if len(cohort.hits):
        variant = cohort.variant_offsets[sample] + index
        for hit in range(cohort.hit_starts[variant], cohort.hit_starts[variant + 1]):
            found[count] = cohort.hits[hit]
            count += 1
    return count
