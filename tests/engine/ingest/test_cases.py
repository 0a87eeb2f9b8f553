"""Each row of cases/cases.tsv: a small file as a real tool lays it out, and the right result."""

import csv
import shlex
from contextlib import chdir

import numpy as np
import pytest
from typer.testing import CliRunner

import oncorigin
from oncorigin.cli.ingest import commands
from tests.support import ROOT

FOLDER = ROOT / "tests" / "cases"
CASES = {row["case"]: row for row in csv.DictReader((FOLDER / "cases.tsv").read_text().splitlines(), delimiter="\t")}
# What a refusal must say. A case that is absent here may not be refused.
REFUSALS = {
    "mutect2_unfiltered.a": "run FilterMutectCalls",
    "annovar_multi.a": "Otherinfo13, Otherinfo14, Otherinfo15.*--all-samples",
    "unknown_sample_column.a": r"these could: 'Patient code' \(PT-01, PT-02, PT-03\)\. Name one",
    "t2t.a": "T2T-CHM13",
    "blank_donor.a": r"donor is blank on lines? \d",
}
PROBES_WITH_VALUES = {"bedmethyl_encode.a": 6, "bedmethyl_nan.a": 5}


def ingest(case, output, *more):
    row = CASES[case]
    with chdir(FOLDER):
        arguments = [*row["files"].split(), *shlex.split(row["options"]), *more, "-o", str(output)]
        printed = CliRunner().invoke(commands, arguments, catch_exceptions=False).output
    return oncorigin.Cohort.load(output), printed


def check(cohort, expected):
    samples = [part.partition("=") for part in expected.partition("|")[0].split(";")]
    if samples[0][0] == "*":
        assert sorted(cohort.sizes.tolist()) == sorted(int(count) for *_, count in samples)
        return
    assert cohort.samples == sorted(name for name, *_ in samples)
    if samples[0][2]:
        assert cohort.sizes.tolist() == [int(count) for *_, count in sorted(samples)]


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path):
    if case in REFUSALS:
        assert "refused" in CASES[case]["expected"]
        with pytest.raises(oncorigin.InputError, match=REFUSALS[case]):
            ingest(case, tmp_path / "cohort")
        assert not list(tmp_path.iterdir())
        return
    cohort, _ = ingest(case, tmp_path / "cohort")
    check(cohort, CASES[case]["expected"])
    if case in PROBES_WITH_VALUES:
        assert np.isfinite(cohort.features()).sum() == PROBES_WITH_VALUES[case]


@pytest.mark.parametrize(
    ("case", "options"),
    [("annovar_multi.a", ["--all-samples"]), ("unknown_sample_column.a", ["--sample-column", "Patient code"])],
)
def test_the_option_that_a_refusal_names_gives_the_right_result(case, options, tmp_path):
    check(ingest(case, tmp_path / "cohort", *options)[0], CASES[case]["expected"])


def test_ingest_ends_by_saying_what_it_read(tmp_path):
    _, printed = ingest("mutect2_multi_tumour.a", tmp_path / "cohort")
    for fact in ("VCF (Mutect2)", "GRCh37", "2 samples", "from 4 to 6"):
        assert fact in printed
