"""Ten million rows to Parquet, and a cohort ten times the size of PCAWG."""

import shutil
from collections.abc import Iterator
from functools import partial

import numpy as np

import oncorigin
from bench.augment import drain
from bench.cohorts import burdens, pcawg_sized, simulated
from bench.measure import Row, Setting, race, seconds, watched


def run(setting: Setting) -> Iterator[Row]:
    (small, path), folder = pcawg_sized(setting), setting.scratch / "large"
    for rows in setting.pick([10_000], [1_000_000, 10_000_000]):
        copies = -(-rows // len(small))
        work = f"oncorigin.write_augmented({str(path)!r}, {str(folder / 'shards')!r}, rate=0.02, copies={copies})"
        elapsed, _, peak = watched(work, mapped_is_free=True)
        size = sum(shard.stat().st_size for shard in (folder / "shards").glob("*.parquet")) / (copies * len(small))
        yield Row(
            f"{rows:,} rows at 2% to Parquet",
            [copies * len(small) / elapsed],
            "rows/s",
            note=f"{size:.0f} bytes a row; peak {peak:.0f} MB",
        )
        shutil.rmtree(folder / "shards")
    large = simulated(folder / "cohort", np.tile(small.sizes if setting.quick else burdens()[0], setting.pick(2, 10)))
    opening = [seconds(lambda: len(oncorigin.Cohort.load(folder / "cohort"))) for _ in range(setting.repeats)]
    first = seconds(lambda: oncorigin.Cohort.load(folder / "cohort").augment(0.1)[0])
    yield Row(
        f"opening {large.sizes.sum():,} SNVs",
        opening,
        "s",
        target="under 1",
        note=f"{first:.2f} s to the first batch, checksums included",
    )
    _, _, peak = watched(
        f"for batch in oncorigin.Cohort.load({str(folder / 'cohort')!r}).augment(0.1, 5, shuffle=True): pass",
        mapped_is_free=True,
    )
    for rate in (0.02, 0.25):
        entries = [
            (len(cohort) * copies, partial(drain, cohort, rate, copies, True, setting.threads))
            for cohort, copies in ((large, 10), (small, 100))
        ]
        race(1, *entries)
        ours, theirs = race(setting.repeats, *entries)
        yield Row(
            f"streaming them at {rate:.0%}, shuffled",
            ours,
            "rows/s",
            "PCAWG-sized",
            theirs,
            "0.7x",
            f"peak {peak:.0f} MB beyond the mapped file",
        )
