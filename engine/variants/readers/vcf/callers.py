"""Recognising the caller where a header does not name it, and refusing calls that were never filtered."""

import re
from collections.abc import Sequence

from oncorigin.engine.errors import InputError
from oncorigin.engine.variants.callers import Caller, callers_named_in
from oncorigin.engine.variants.readers.vcf.records import FILTER, FORMAT, INFO

type Rows = Sequence[Sequence[str]]  # a file's first records, split into cells


def callers_of_records(rows: Rows) -> tuple[Caller, ...]:
    """The callers that a header would name if it declared the keys that these records use."""
    lines = set()
    for row in rows:
        for key, has_value, _ in (entry.partition("=") for cell in row[INFO:FORMAT] for entry in cell.split(";")):
            lines.add(f"##INFO=<ID={key},Number={int(bool(has_value))}")
        lines.update(f"##FORMAT=<ID={key}," for cell in row[FORMAT : FORMAT + 1] for key in cell.split(":"))
        lines.update(f"##FILTER=<ID={cell}," for cell in row[FILTER:INFO])
    return callers_named_in("\n".join(sorted(lines)))


def refuse_unfiltered(name: str, callers: Sequence[Caller], header: str, rows: Rows) -> None:
    """Raw Mutect2 output says so in its header, or in older versions shows it by a FILTER that is never set."""
    if len(callers) != 1 or not (step := callers[0].next_step) or re.search(rf"(?:=|filtered by ){step}", header):
        return
    if "##filtering_status=Warning" in header or {row[FILTER] for row in rows if len(row) > FILTER} == {"."}:
        raise InputError(
            f"{name}: holds unfiltered {callers[0].name} calls, most of which are artefacts; run {step} on it first "
            "(if it was filtered in another way, give --filters PASS)"
        )
