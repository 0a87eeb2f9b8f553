"""--force replaces an earlier result of the same command, and nothing else."""

import shutil

import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.io.output import Output
from tests.support import ROOT, random_cohort, write


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def demo(tmp_path):
    """A result of `demo` that holds a cohort and a sheet."""
    with Output(tmp_path / "demo", "demo").writing() as folder:
        random_cohort({"a": 50, "b": 20}, folder / "cohort")
        write(folder / "sheet.tsv", "sample\tcancer_type\na\tx\nb\ty\n")
    return tmp_path / "demo"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (lambda demo: oncorigin.write_augmented(demo / "cohort", demo, rate=0.5, force=True), "which augment reads"),
        (
            lambda demo: oncorigin.write_augmented(oncorigin.Cohort.load(demo / "cohort"), demo, rate=1, force=True),
            "reads",
        ),
        (lambda demo: oncorigin.write_augmented(random_cohort({"c": 9}), demo, rate=1, force=True), "result of demo"),
        (lambda demo: oncorigin.recount(demo / "cohort", demo / "cohort", sex_bins=True, force=True), "recount reads"),
        (lambda demo: oncorigin.recount(random_cohort({"c": 9}), demo / "cohort", force=True), "result of ingest"),
        (
            lambda demo: oncorigin.write_features(demo / "cohort", demo / "sheet.tsv", force=True),
            "not an earlier result",
        ),
    ],
)
def test_force_leaves_inputs_and_other_results_alone(demo, command, message):
    before = snapshot(demo)
    with pytest.raises(InputError, match=message):
        command(demo)
    assert snapshot(demo) == before


def test_an_input_is_found_through_a_link(demo, tmp_path):
    (tmp_path / "link").symlink_to(demo / "cohort")
    with pytest.raises(InputError, match="which demo reads"):
        Output(demo, "demo", force=True, reads=(tmp_path / "link",))
    assert Output(demo, "demo", force=True, reads=(tmp_path / "elsewhere", None))


@pytest.mark.parametrize("name", ["f.tsv", "f.parquet"])
@pytest.mark.parametrize("blocks", [None, "spectrum"])
def test_features_replace_their_own_file_but_not_a_users_spectra(demo, tmp_path, name, blocks):
    for force in (False, True):
        oncorigin.write_features(demo / "cohort", tmp_path / name, blocks=blocks, force=force)
    theirs = random_cohort({"c": 9}).to_polars("spectrum")
    theirs.write_parquet(tmp_path / name) if "parquet" in name else theirs.write_csv(tmp_path / name, separator="\t")
    with pytest.raises(InputError, match="not an earlier result"):
        oncorigin.write_features(demo / "cohort", tmp_path / name, blocks=blocks, force=True)


def test_a_cohort_of_the_first_release_is_a_result_of_ingest(tmp_path):
    shutil.copytree(ROOT / "tests" / "fixtures" / "v1" / "mutations" / "cohort", tmp_path / "cohort")
    assert random_cohort({"c": 1}, tmp_path / "cohort", force=True).samples == ["c"]
