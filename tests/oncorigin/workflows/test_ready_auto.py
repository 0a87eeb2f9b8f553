"""`predict auto` with every ready model at once."""

import pyarrow as pa

import oncorigin
from oncorigin import Model
from tests.support import ROOT, random_calls

PLASMA = ROOT / "examples" / "simulated_plasma.vcf"


def test_plasma_a_sparse_genome_and_an_array_each_get_their_model(tmp_path):
    genome = random_calls({"sparse": 40}, build="GRCh38").append_column("build", pa.array(["GRCh38"] * 40))
    arrays = Model.load("methylation")
    array = pa.table({"probe": arrays.layout.names, "array": arrays.typical[arrays.tissues.index("Liver")]})
    sheet = pa.table({"sample": ["simulated_plasma"], "assay": ["ACCESS129"]})
    found = oncorigin.predict("auto", [PLASMA, genome, array], samples=sheet, age=67, report=tmp_path).to_polars()
    assert found["model"].to_list() == ["methylation", "panel", "genome"]
    assert found["tissue_call"].to_list()[:2] == ["Liver", "Lung"]
    assert (found["snvs"].to_list(), found["probes"].to_list()) == ([None, 5, 40], [30, None, None])
    page = (tmp_path / "simulated_plasma.html").read_text("utf-8")
    for text in ("KRAS G12C", "Tumours with this change", "May come from blood:</b> DNMT3A", "age 67"):
        assert text in page


def test_a_panel_without_a_variant_is_refused_and_names_no_tissue():
    sheet = pa.table({"sample": ["simulated_plasma", "empty"]})
    record = oncorigin.predict("auto", PLASMA, samples=sheet, assay="ACCESS129").records()[0]
    assert (record["sample"], record["tissue"]) == ("empty", None)
    assert record["reason"].startswith("the sample has no variant")
