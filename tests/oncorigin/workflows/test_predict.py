import numpy as np
import pyarrow as pa
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.sampling.noise import SPECTRA
from oncorigin.models.inference.ready import READY_FOLDER
from scripts.ready.false_calls import false_calls
from tests.support import DATA, ROOT, needs_data, random_calls, vcf, write

EXAMPLE = ROOT / "examples" / "simulated_exome.vcf"


def test_a_file_is_counted_in_the_models_layout(model, cohort, simulation):
    from_file = oncorigin.predict(model, simulation.inputs / "SIM0002.vcf", reference=simulation.options["reference"])
    np.testing.assert_allclose(from_file.probabilities[0], oncorigin.predict(model, cohort).probabilities[1], atol=1e-6)
    assert from_file.calls == ["sim-colon"]


def panel():
    return false_calls(["s"], np.array([12]), SPECTRA["flat"], "IMPACT410")


@pytest.mark.parametrize(
    ("name", "calls", "reason"),
    [
        ("spectrum", lambda: random_calls({"s": 3_100_000}), "are they germline"),
        ("spectrum", lambda: random_calls({"s": 500}).drop(["context"]), "contexts are missing for 100%"),
        ("spectrum", lambda: EXAMPLE, "as in exome data"),
        ("exome", lambda: random_calls({"s": 500}), "as in whole genome data"),
        ("exome", panel, "as in gene panel data"),
    ],
)
def test_input_unlike_the_training_data_gets_no_call(name, calls, reason):
    (record,) = oncorigin.predict(name, calls(), build="GRCh37").records()
    assert record["call"] == "uncertain"
    assert reason in record["reason"]
    assert (record["type1"], record["p1"], record["set90"]) == (None, None, "")


def test_a_sample_with_too_few_snvs_is_uncertain_but_not_refused():
    (record,) = oncorigin.predict("spectrum", random_calls({"s": 3}), build="GRCh37").records()
    assert (record["call"], record["tissue_call"], record["model"]) == ("uncertain", "uncertain", "spectrum")
    assert "too few SNVs: 3" in record["reason"]
    assert 0 < record["p1"] <= record["tissue_p"]


def test_an_empty_sample_gets_no_probabilities(tmp_path):
    (record,) = oncorigin.predict("exome", write(tmp_path / "s.vcf", vcf([])), report=tmp_path / "pages").records()
    assert (record["call"], record["type1"], record["p1"], record["snvs"]) == ("uncertain", None, None, 0)
    assert "Too few SNVs" in (tmp_path / "pages" / "s.html").read_text()


def test_the_other_build_is_refused_without_a_chain():
    with pytest.raises(InputError, match="--chain"):
        oncorigin.predict("exome-GRCh37", random_calls({"s": 9}, build="GRCh38"), build="GRCh38")


def test_sex_and_prior_reweight_the_types(tmp_path):
    calls = oncorigin.ingest(false_calls(["s"], np.array([6]), SPECTRA["flat"], "exome"), build="GRCh37")
    plain, model = oncorigin.predict("exome", calls).probabilities[0], oncorigin.Model.load("exome")
    for sex, ruled_out in (("male", {"CESC", "OV", "UCEC", "UCS"}), ("F", {"PRAD", "TGCT"})):
        shares = oncorigin.predict(model, calls, sex=sex).probabilities[0]
        assert {name for name, share in zip(model.types, shares, strict=True) if not share} == ruled_out
    weights = np.arange(32.0) * model.details["settings"]["answer_shares"]
    prior = write(
        tmp_path / "p.csv",
        "type,weight\n"
        + "".join(f"{name.lower()},{weight}\n" for name, weight in zip(model.types, weights, strict=True)),
    )
    expected = plain * np.arange(32)
    np.testing.assert_allclose(oncorigin.predict(model, calls, prior=prior).probabilities[0], expected / expected.sum())
    with pytest.raises(InputError, match="no weight for BLCA"):
        oncorigin.predict(model, calls, prior={"ACC": 1})


def test_low_coverage_of_probes_gets_no_call(array_model, arrays, tmp_path):
    assert oncorigin.predict(array_model, arrays.patient, report=tmp_path / "pages").calls == ["sim-skin"]
    few = write(tmp_path / "few.tsv", "".join(arrays.patient.read_text().splitlines(keepends=True)[:4]))
    assert "too few probes" in oncorigin.predict(array_model, few).reasons[0]


def test_the_ready_models_are_small():
    assert 1e6 < sum(path.stat().st_size for path in READY_FOLDER.rglob("*")) < 30e6


@needs_data
def test_the_exome_model_takes_either_build():
    answers = [
        oncorigin.predict("exome", DATA / "calls" / f"tcga_coad.b{build}.vcf.gz", build=f"GRCh{build}")
        for build in (37, 38)
    ]
    assert answers[0].records()[0]["type1"] == answers[1].records()[0]["type1"]
    assert np.abs(answers[0].probabilities - answers[1].probabilities).sum() / 2 < 0.1  # the share that has moved


def test_ruling_out_the_evident_type_gives_no_call():
    prior = {name: name != "SKCM" for name in oncorigin.Model.load("exome").types}
    assert "rules out" in oncorigin.predict("exome", EXAMPLE, prior=prior).reasons[0]


def test_a_failed_array_gets_no_call(array_model, array_cohort):
    noise = np.random.default_rng(0).random(400)
    table = pa.table(
        {"probe": array_cohort.feature_names, "zeros": noise * 0, "halves": noise * 0 + 0.5, "noise": noise}
    )
    assert all("unlike" in reason for reason in oncorigin.predict(array_model, table).reasons)


def test_a_table_inside_the_report_folder_can_be_written_again(tmp_path):
    for force in (False, True):
        oncorigin.predict("exome", EXAMPLE, tmp_path / "tables" / "calls.tsv", report=tmp_path, force=force)
    assert "SKCM" in (tmp_path / "tables" / "calls.tsv").read_text()
    assert len(list(tmp_path.glob("*.html"))) == 1
    with pytest.raises(InputError, match="the report needs that name"):
        oncorigin.predict("exome", EXAMPLE, tmp_path / "new" / "simulated_exome.html", report=tmp_path / "new")


def test_a_point_among_decimal_commas_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .* is ambiguous"):
        oncorigin.predict("exome", EXAMPLE, prior=write(tmp_path / "prior.csv", "ACC;0,25\nBLCA;1.250\n"))
