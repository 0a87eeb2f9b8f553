"""No sample is lost, and none is invented."""

import numpy as np
import pyarrow.csv
import pytest

import oncorigin
from oncorigin import InputError
from tests.support import write

PROBES = ["cg00000001", "cg00000002", "cg00000003"]
S, T = [0.25, 0.5, 0.75], [0.125, 0.0, 0.875]


@pytest.fixture(params=["text", "arrow"])
def read(request, tmp_path):
    def read(columns, **options):
        rows = zip(*([name, *cells] for name, cells in columns.items()), strict=True)
        path = write(tmp_path / "b.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
        return oncorigin.ingest(path if request.param == "text" else pyarrow.csv.read_csv(path), **options)

    return read


def assert_is_s_and_t(cohort):
    assert (cohort.samples, cohort.betas.tolist()) == (["s", "t"], [S, T])


@pytest.mark.parametrize(
    "extra",
    [
        {"Genome_Build": [37] * 3, "CHR": [1, 1, 1], "MAPINFO": [5, 9, 7], "Enhancer": [""] * 3, "Name": PROBES},
        {"AddressA_ID": [14782418, 12709357, 59755374], "Probe_maf": [0.1, 0.02, "NA"], "Islands": ["a", "b", ""]},
        {"Unnamed: 0": [7, 2, 40]},
        {"": [1, 2, 3]},
        {"counter": [0, 1, 2], "Mean": [0.1875, 0.25, 0.8125]},
        {"s.Detection": [0, 0, 0], "t.Detection": [0.001, 0, 0], "Pval_s": [0, 0, 0]},
    ],
)
@pytest.mark.parametrize("order", ["key extra s t", "extra s key t", "s t extra key"])
def test_other_columns_are_not_samples_wherever_the_probes_stand(read, extra, order):
    parts = {"key": {"probe": PROBES}, "extra": extra, "s": {"s": S}, "t": {"t": T}}
    assert_is_s_and_t(read({name: cells for part in order.split() for name, cells in parts[part].items()}))


@pytest.mark.parametrize(
    "names",
    [
        ("control", "early_detection"),
        ("early", "early_detection"),
        ("MGMT_methylated", "MGMT_unmethylated"),
        ("V1", "V2"),
        ("NEG", "POS"),
    ],
)
def test_a_sample_may_have_a_word_of_ours_in_its_name(read, names):
    cohort = read({"probe": PROBES, names[0]: S, names[1]: T})
    assert (cohort.samples, cohort.betas.tolist()) == (list(names), [S, T])


@pytest.mark.parametrize("scale", ["beta", "m"])
@pytest.mark.parametrize(
    "forms",
    [
        ("{} Methylated Signal", "{} Unmethylated Signal"),
        ("{}.Signal_B", "{}.Signal_A"),
        ("{}_methylated", "{}_unmethylated"),
        ("Methylated signal {}", "Unmethylated signal {}"),
        ("{}.Meth", "{}.Unmeth"),
        ("{}_M", "{}_U"),
        ("{}MethylatedSignal", "{}UnmethylatedSignal"),
    ],
)
def test_signal_intensities_give_one_beta_a_sample(read, forms, scale):
    columns = {"ID_REF": PROBES}
    for name, betas in (("s", S), ("t", T)):
        methylated = np.array(betas) * 8000
        columns |= {forms[1].format(name): 7900 - methylated, forms[0].format(name): methylated}
        columns |= {f"{name} Detection Pval": [0, 0, 0]}
    assert_is_s_and_t(read(columns, values=scale))


def test_an_undetected_signal_is_missing(read):
    cohort = read({"id": PROBES, "s_M": [900, 900, 0], "s_U": [0, 0, 0], "Detection Pval": [0, 0.3, 0]})
    np.testing.assert_allclose(cohort.betas, [[0.9, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"s Methylated": [900] * 3}, "needs both the methylated and the unmethylated signal of 's'"),
        ({"s_M": [7.872, 900, 12.045], "s_U": [300] * 3}, "'7.872' is ambiguous"),
        ({"s": S, "SD": T}, "'SD' is named like a summary"),
        ({"s": S, "adj.P.Val": T}, "'adj.P.Val' is named like p-values"),
        ({"s green": [900, 50, 3000]}, "too large for an M-value"),
        ({"s": S, "": T}, "column 3 has values and no sample name"),
    ],
)
def test_what_is_no_sample_s_betas_is_refused(read, columns, message):
    with pytest.raises(InputError, match=message):
        read({"probe": PROBES, **columns}, values="m")


def test_many_replicates_of_epic_v2_are_averaged(read):
    names = [f"{PROBES[0]}_{suffix}" for suffix in ("TC21", "TC22", "BC21", "TC110")]
    assert read({"IlmnID": names, "Name": PROBES[:1] * 4, "s": [0.25, 0.5, 0.75, "NA"]}).betas.tolist() == [[0.5]]


def test_samples_in_rows_are_named_by_the_column_that_tells_them_apart(read):
    probes = dict(zip(PROBES, zip(S, T, strict=True), strict=True))
    assert_is_s_and_t(read({"Unnamed: 0": [0, 1], "tissue": ["lung", "lung"], "array": ["s", "t"], **probes}))
