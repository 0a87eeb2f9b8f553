"""Stored folders: whole or absent, never over the user's files, and refused when damaged."""

import json
import os
import pickle

import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.io.output import Output
from oncorigin.engine.io.resume import resumable
from tests.support import random_cohort, stacked, write


@pytest.fixture
def stored(tmp_path):
    random_cohort({"a": 5000, "b": 20}, tmp_path / "cohort")
    return tmp_path / "cohort"


def test_a_cohort_reloads_and_pickles_to_the_same_draws(stored):
    fresh, loaded = random_cohort({"a": 5000, "b": 20}), oncorigin.Cohort.load(stored)
    for other in (loaded, pickle.loads(pickle.dumps(loaded)), pickle.loads(pickle.dumps(fresh))):
        assert other.info() == fresh.info()
        assert (stacked(other.augment(0.7, 2)) == stacked(fresh.augment(0.7, 2))).all()


def test_only_our_own_results_are_replaced_and_only_by_force(stored):
    with pytest.raises(InputError, match="--force"):
        random_cohort({"c": 1}, stored)
    assert random_cohort({"c": 1}, stored, force=True).samples == ["c"]
    write(stored / "notes.txt", "mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        random_cohort({"d": 1}, stored, force=True)


def test_a_failed_write_keeps_the_old_result(stored):
    with pytest.raises(KeyboardInterrupt), Output(stored, "ingest", force=True).writing() as folder:
        write(folder / "half", "")
        raise KeyboardInterrupt
    assert os.listdir(stored.parent) == ["cohort"]
    assert oncorigin.Cohort.load(stored).samples == ["a", "b"]


@pytest.mark.parametrize("name", ["manifest.json", "cells.arrow", "samples.arrow", "sheet.arrow"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:]]
)
def test_damage_is_named(stored, name, damage):
    write(stored / name, damage((stored / name).read_bytes()))
    with pytest.raises(InputError, match=name):
        oncorigin.Cohort.load(stored).features()


def test_a_newer_format_asks_for_an_upgrade(stored):
    write(stored / "manifest.json", json.dumps({**json.loads((stored / "manifest.json").read_text()), "version": 99}))
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        oncorigin.Cohort.load(stored)


def test_the_same_job_cannot_run_twice_at_once(tmp_path):
    with (
        resumable(tmp_path / "out", "job"),
        pytest.raises(InputError, match="another run"),
        resumable(tmp_path / "out", "job"),
    ):
        pass
    assert not os.listdir(tmp_path)
