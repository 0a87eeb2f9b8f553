"""Telling a whole genome, an exome and a gene panel apart by where a sample's SNVs lie."""

import json
from importlib import resources
from weakref import WeakKeyDictionary

import numpy as np

from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.engine.sampling.plans import Copies

GENOME, EXOME, PANEL = "whole genome", "exome", "gene panel"
DENSITY_FILE = "exome_density.json"
_EVIDENCE = 5.0  # a log-likelihood ratio of about 150 to 1
_IN_DRIVERS = {PANEL: 0.7, EXOME: 0.2}  # for an exome, the share in a small one: most have far less
_guessed = WeakKeyDictionary[MutationCohort, np.ndarray]()  # every fit and evaluation of a study asks again


def guess_assays(cohort: MutationCohort, threads: int | None) -> np.ndarray:
    """What each sample's SNVs seem to come from, by where they lie; "" where they do not tell."""
    if cohort not in _guessed:
        _guessed[cohort] = _by_where_snvs_lie(cohort, threads)
    return _guessed[cohort]


def _by_where_snvs_lie(cohort: MutationCohort, threads: int | None) -> np.ndarray:
    found = np.full(len(cohort), "", object)
    if not cohort.layout.genome or cohort.layout.genome.name not in BUILDS:
        return found
    layout = Layout.standard(BUILDS[cohort.layout.genome.name], cohort.layout.channels)
    standard = cohort if cohort.layout == layout else cohort.recount(layout, threads)
    tables = json.loads((resources.files("oncorigin.models") / "ready" / DENSITY_FILE).read_bytes())
    exome = np.array(tables[cohort.layout.genome.name], np.float32)
    sequenced = exome > 0  # the rest is mostly gaps
    weights = np.log(0.9 * exome / exome[sequenced].mean() + 0.1) * sequenced
    hit, miss = np.log(
        np.array([_IN_DRIVERS[PANEL], 1 - _IN_DRIVERS[PANEL]]) / [_IN_DRIVERS[EXOME], 1 - _IN_DRIVERS[EXOME]]
    )
    for batch in standard.draws(Copies(np.arange(len(cohort))), threads=threads):
        drivers = batch.counts[:, layout.spans["drivers"]].sum(axis=1, dtype=np.int64)
        for_panel = drivers * hit + (cohort.sizes[batch.sample] - drivers).clip(0) * miss
        for_exome = batch.counts[:, : layout.bins] @ weights
        verdicts = [for_panel > _EVIDENCE, for_exome > _EVIDENCE, for_exome < -_EVIDENCE]
        found[batch.sample] = np.select(verdicts, [PANEL, EXOME, GENOME], "")
    return found
