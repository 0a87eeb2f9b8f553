import numpy as np
import pyarrow as pa
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.genome.channels import CHANNELS
from tests.support import ROOT, exome_calls, random_calls, random_exomes

EXAMPLE = ROOT / "examples" / "simulated_exome.vcf"
SPECTRUM = pa.table({"sample": ["counted"], **{name: [20 + at % 7] for at, name in enumerate(CHANNELS)}})


def on(build, table):
    return table.append_column("build", pa.array([build] * len(table)))


def test_each_sample_of_a_mixed_call_is_answered_as_it_is_alone():
    inputs = [on("GRCh38", exome_calls({"b": 60}, build="GRCh38")), SPECTRUM, EXAMPLE]
    sheet = pa.table({"sample": ["counted"], "assay": ["WGS"]})
    together = oncorigin.predict("auto", inputs, samples=sheet)
    alone = [oncorigin.predict(*pair) for pair in zip(("exome", "spectrum", "exome"), inputs, strict=True)]
    assert together.samples == ["b", "counted", "simulated_exome"]
    assert repr(together).startswith("<Predictions of 3 samples: ")
    assert together.to_polars()["model"].to_list() == ["exome", "spectrum", "exome"]
    for at, own in enumerate(alone):
        assert together.records()[at]["type1"] == own.records()[0]["type1"]
        assert together.top_tissues[at] == own.top_tissues[0]
        assert together.calls[at] == own.calls[0]
    columns = [together.types.index(name) for name in alone[1].types]
    np.testing.assert_allclose(together.probabilities[1, columns], alone[1].probabilities[0])


@pytest.mark.parametrize("inputs", [SPECTRUM, random_exomes({"panel": 12})])
def test_a_panel_or_a_spectrum_needs_its_assay(inputs):
    with pytest.raises(InputError, match="give --assay"):
        oncorigin.predict("auto", inputs, build=None if inputs is SPECTRUM else "GRCh37")


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [(on("GRCh37", random_calls({"s": 300})), "lie as in whole genome data"), (SPECTRUM, "give its calls")],
)
def test_what_contradicts_the_declared_assay_is_refused(inputs, reason):
    (record,) = oncorigin.predict("auto", inputs, assay="exome").records()
    assert (record["tissue_call"], record["tissue"]) == ("uncertain", None)
    assert reason in record["reason"]


def test_a_stored_cohort_takes_an_assay_and_no_reading_option(tmp_path):
    oncorigin.ingest(SPECTRUM, tmp_path / "cohort")
    assert oncorigin.predict("auto", tmp_path / "cohort", assay="genome").model == "spectrum"
    with pytest.raises(InputError, match="--reference: only for files"):
        oncorigin.predict("auto", tmp_path / "cohort", assay="genome", reference="genome.fa")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"age": 60}, "--age: only for a model that reads it"),
        ({"age": "old"}, "--age is 'old'"),
        ({"sex": "1"}, "--sex is '1'"),
        ({"copy_number": pa.table({"sample": ["counted"], "8q": [1], "8p": [0]})}, "--copy-number: only for a model"),
    ],
)
def test_an_option_that_is_wrong_or_does_nothing_is_refused(option, message):
    with pytest.raises(InputError, match=message):
        oncorigin.predict("auto", SPECTRUM, assay="genome", **option)


def test_the_sheets_sex_comes_before_the_option():
    sheet = pa.table({"sample": ["a", "b"], "sex": ["female", ""]})
    found = oncorigin.predict("auto", exome_calls({"a": 60, "b": 60}), build="GRCh37", samples=sheet, sex="male")
    ruled_out = found.probabilities[:, [found.types.index("PRAD"), found.types.index("OV")]] == 0
    assert ruled_out.tolist() == [[True, False], [False, True]]


def test_explain_takes_the_files_that_predict_takes():
    bare = on("GRCh37", exome_calls({"a": 60}).drop(["context"]))
    explanation = oncorigin.explain("auto", [EXAMPLE, bare, on("GRCh37", exome_calls({"z": 60}))])
    assert explanation.samples == ["a", "simulated_exome", "z"]
    assert explanation.explained[1] == "SKCM"
    with pytest.raises(InputError, match="different models or builds"):
        oncorigin.explain("auto", [EXAMPLE, on("GRCh38", exome_calls({"b": 60}, build="GRCh38"))])
