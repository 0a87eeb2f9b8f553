"""Testing the guards with simulated false calls, of fixed shapes that are not in the bank that training draws from."""

from collections.abc import Callable

import numpy as np
import polars as pl

from bench.results import markdown
from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.genome.assays import resolve_assay
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES
from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.genome.stretches import places_of
from oncorigin.engine.sampling.noise import SPECTRA
from oncorigin.models.inference.prediction import Predictions
from scripts.ready.cards import Scores, share_called

NOISE_SIZES = np.geomspace(30, 3000, 200).astype(int)


def shape_of(weight: Callable[[str], float]) -> Floats:
    weights = np.array([weight(channel) for channel in CHANNELS], float)
    return weights / weights.sum()


SHAPES = {
    "formalin: C>T, never at CpG": shape_of(lambda channel: 0.02 + ("C>T" in channel and channel[-1] != "G")),
    "formalin, repaired: C>T at CpG": shape_of(lambda channel: 0.005 + channel.endswith("C>T]G")),
    "oxidation: C>A, most in CCG": shape_of(lambda channel: 0.02 + ("C>A" in channel) + 15 * (channel == "C[C>A]G")),
    "flat": SPECTRA["flat"],
    "germline: two transitions a transversion": shape_of(lambda channel: 4 if channel[2:5] in ("C>T", "T>C") else 1),
    "ageing blood": SPECTRA["blood"],
}


def false_spectra(samples: list[str], sizes: Integers, shape: Floats) -> pl.DataFrame:
    """A table of 96 counts for each sample."""
    counts = np.random.default_rng(0).multinomial(sizes, shape)
    return pl.DataFrame(counts, schema=list(CHANNELS)).insert_column(0, pl.Series("sample", samples))


def false_calls(samples: list[str], sizes: Integers, shape: Floats, assay: str) -> pl.DataFrame:
    """Calls on GRCh37 with a `context`, spread evenly over the assay's regions."""
    rng, genome = np.random.default_rng(0), BUILDS["GRCh37"]
    if (targets := resolve_assay(assay, genome).targets) is None:
        first, lengths = places_of(np.arange(len(genome.lengths)), np.ones(1, int)), np.array(genome.lengths)
    else:
        first, lengths = targets.first, targets.last - targets.first + 1
    region = rng.choice(len(first), sizes.sum(), p=lengths / lengths.sum())
    places, channel = first[region] + rng.integers(0, lengths[region]), rng.choice(96, len(region), p=shape)
    alleles = pl.DataFrame([(name[2], name[4], name[::2][:2] + name[6]) for name in CHANNELS], orient="row")
    alleles.columns = ["ref", "alt", "context"]
    where = {"sample": np.repeat(samples, sizes), "chrom": np.array(CHROMOSOMES)[places >> 32], "pos": places % 2**32}
    return pl.DataFrame(where).hstack(alleles[channel])


def guard_table(
    predict: Callable[[pl.DataFrame], Predictions], tumours: pl.DataFrame, sheet: pl.DataFrame, assay: str | None
) -> str:
    """For each shape: how often it is called alone, and how tumours fare with as many false calls as SNVs of their own.

    `tumours` is a table of calls on GRCh37 made with `assay`, or of spectra if that is None.
    """
    if assay is None:
        own = tumours.select("sample", size=pl.sum_horizontal(CHANNELS))
    else:
        own = tumours.group_by("sample", maintain_order=True).len("size")

    def noise(samples: list[str], sizes: Integers, shape: Floats) -> pl.DataFrame:
        made = false_spectra(samples, sizes, shape) if assay is None else false_calls(samples, sizes, shape, assay)
        return made.select(column for column in made.columns if column in tumours.columns)

    rows = []
    for name, shape in SHAPES.items():
        alone = predict(noise([f"noise{at}" for at in range(len(NOISE_SIZES))], NOISE_SIZES, shape))
        added = noise(own["sample"].to_list(), own["size"].to_numpy().astype(int), shape)
        mixed = pl.concat([tumours.select(added.columns), added], how="vertical_relaxed")
        summary = Scores.of(predict(mixed if assay else mixed.group_by("sample").sum()), sheet).summary()
        in_tumours = {f"in tumours: {key}": summary[key] for key in ("top-1", "called", "calls right")}
        rows.append({"false calls": name, "alone: called": share_called(alone), **in_tumours})
    return markdown(rows)
