"""Which donors a model has learned from: by name, and by sketches that hold none of their data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Texts
from oncorigin.engine.cohorts.base import Cohort, donor_in_name

_USED = ("train", "validation")
_LEAST_HASHED = 30  # the hash of a sample with fewer SNVs could be undone by trying them all


def seen_tables(forms: Sequence[Cohort], parts: Texts) -> dict[str, pa.Table]:
    """What a model stores of its samples. `forms` has the same samples in each way that they may be met again."""
    from oncorigin.engine.cohorts.sketches import Sketches

    cohort, used = forms[0], np.isin(parts, _USED)
    hashes = np.where(cohort.sizes >= _LEAST_HASHED, cohort.data_hashes, 0).astype(np.uint64)
    samples = pa.table({"sample": cohort.samples, "donor": cohort.donors, "part": parts, "signature": hashes})
    sketches = [Sketches.of(form.subset(used)).to_table() for form in forms]
    return {"samples": samples.filter(parts != ""), "sketches": pa.concat_tables(sketches)}


def with_earlier(tables: Mapping[str, pa.Table], earlier: Mapping[str, pa.Table]) -> dict[str, pa.Table]:
    """A fine-tuned model has also seen all that its source has."""
    samples = earlier["samples"].filter(np.isin(earlier["samples"]["part"].to_numpy(), _USED))
    sketches = [own["sketches"] for own in (tables, earlier) if "sketches" in own]
    return {
        "samples": pa.concat_tables([tables["samples"], samples.cast(tables["samples"].schema)]),
        "sketches": pa.concat_tables(sketches),
    }


def has_seen(tables: Mapping[str, pa.Table], cohort: Cohort) -> Flags:
    """Which samples are from a donor that trained or validated the model with these tables, by any name."""
    from oncorigin.engine.cohorts.sketches import Sketches

    known = tables["samples"]
    used = np.isin(known["part"].to_numpy(), _USED)
    names = {name.casefold() for column in ("sample", "donor") for name in known[column].to_numpy()[used]}
    own_names = zip(cohort.samples, cohort.donors, map(donor_in_name, cohort.samples), strict=True)
    seen = np.array([not names.isdisjoint(map(str.casefold, own)) for own in own_names])
    seen |= cohort.copies_of(known["signature"].to_numpy()[used])  # all that format version 1 has to go by
    for sketches in Sketches.from_table(tables["sketches"]) if "sketches" in tables else ():
        seen |= sketches.recognise(cohort)
    donors = set(cohort.donors[seen])
    return np.array([donor in donors for donor in cohort.donors])
