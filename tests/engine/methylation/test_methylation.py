import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

import oncorigin
from oncorigin import InputError
from oncorigin.engine.methylation.selection import compare_tissues
from tests.support import DATA, needs_data, stacked, write

FORMATS = DATA / "methylation" / "formats"
A, B = "cg00000001", "cg00000002"
LAYOUTS = {
    "probes in rows": f"probe,s,t\n{A},0.25,NA\n{B},0.5,1\n",
    "samples in rows": f"sample\t{B}\t{A}\nt\t1\t\ns\t0.5\t0.25\n",
    "R's short header": f'"s" "t"\n"{A}" 0.25 NA\n"{B}" 0.5 1\n',
    "probes last": f"s,t,probe\n0.25,NA,{A}\n0.5,1,{B}\n",
    "another probe first": f"probe,s,t\nmu1234,0.3,0.4\n{A},0.25,NA\n{B},0.5,1\n",
    "R's short header and empty cells": f"s\tt\n{A}\t0.25\t\n{B}\t0.5\t1\n",
    "repaired names": f"id,s,Detection Pval...3,t,t_detP\n{A},0.25,0,0.7,0.2\n{B},0.5,0,1,0\n",
    "decimal commas": f"probe;s;t\n{A};0,25;\n{B};0,5;1\n",
    "detection": f"ID_REF\ts\tDetection Pval\tt\tDetection Pval\n{A}\t0.25\t0\t0.7\t0.2\n{B}\t0.5\t0\t1\t0\n",
    "replicates": f"id,s,t\n{A}_TC21,0.125,NA\n{A}_TC22,0.375,NA\n{B}_BC11,0.5,1\nrs123,0.9,0.9\n",
    "series": '!Series_title\t"x"\n!series_matrix_table_begin\n"ID_REF"\t"s"\t"t"\n'
    f'"{A}"\t0.25\tnull\n"{B}"\t0.5\t1\n!series_matrix_table_end\n',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_cohort(tmp_path, layout):
    cohort = oncorigin.ingest(write(tmp_path / "b.txt", LAYOUTS[layout]))
    assert (cohort.samples, cohort.feature_names) == (["s", "t"], [A, B])
    np.testing.assert_array_equal(cohort.features(), [[0.25, 0.5], [np.nan, 1]])


@pytest.mark.parametrize(("values", "scale", "betas"), [("-2,3", "m", [0.2, 8 / 9]), ("20,75", "percent", [0.2, 0.75])])
def test_other_scales_need_their_option(tmp_path, values, scale, betas):
    file = write(tmp_path / "b.csv", f"sample,{A},{B}\ns,{values}\n")
    with pytest.raises(InputError, match=f"--values {scale}"):
        oncorigin.ingest(file)
    np.testing.assert_allclose(oncorigin.ingest(file, values=scale).features(), [betas], rtol=1e-6)


def test_a_draw_hides_exactly_its_share_evenly(array_cohort):
    full, rows = array_cohort.features([0])[0], stacked(array_cohort.augment(0.3, 2000, samples=[0]))
    shown = ~np.isnan(rows)
    assert set(shown.sum(axis=1)) == {array_cohort.sizes[0] * 3 // 10}
    assert ((rows == full) == shown).all()
    assert np.abs(shown.mean(axis=0)[~np.isnan(full)] - 0.3).max() < 0.05


def assert_selection_equals_scipys(cohort):
    tissues = np.unique(cohort.labels, return_inverse=True)[1]
    ours, betas = compare_tissues(cohort.betas, np.arange(len(cohort)), tissues), cohort.features().astype(float)
    compared = 0
    for probe, column in enumerate(betas.T):
        groups = [own for at in set(tissues) if len(own := column[(tissues == at) & ~np.isnan(column)])]
        if len(groups) < 2 or np.ptp(np.concatenate(groups)) == 0:
            assert np.isnan(ours.p[probe])
            continue
        assert ours.p[probe] == pytest.approx(stats.f_oneway(*groups).pvalue, rel=1e-6)
        assert ours.largest_difference[probe] == pytest.approx(np.ptp([group.mean() for group in groups]))
        if compared < 3 and len(few := [group for group in groups if len(group) > 1]) == len(groups) <= 6:
            assert ours.largest_difference[probe] == pytest.approx(stats.tukey_hsd(*few).statistic.max())
            compared += 1
    return ours


def test_selection_copes_with_constant_and_missing_probes():
    rng, labels = np.random.default_rng(0), np.repeat(list("abc"), 8)
    columns = [np.full(24, 0.3), np.full(24, np.nan), rng.random(24), rng.random(24) / 4 + (labels == "b") / 2]
    columns[3][5] = np.nan
    names = [f"s{at:02}" for at in range(24)]
    table = pa.table({"sample": names, **{f"cg0000000{at}": column for at, column in enumerate(columns)}})
    cohort = oncorigin.ingest(table, samples=pa.table({"sample": names, "cancer_type": labels}))
    assert assert_selection_equals_scipys(cohort).significant().tolist() == [3]


@needs_data
@pytest.mark.parametrize("name", ["a", "b"])
def test_selection_equals_scipys_on_real_arrays(name):
    table = DATA / "methylation" / f"tcga_pancan_1000cpg_{name}.parquet"
    assert (
        len(
            assert_selection_equals_scipys(
                oncorigin.ingest(table, samples=table.with_suffix(".labels.tsv"))
            ).significant()
        )
        > 100
    )


@needs_data
@pytest.mark.parametrize(
    "name",
    [
        "r_write_csv_kirp.csv",
        "r_write_table_default_kirp.txt",
        "xena_layout_kirp.tsv",
        "tcga_legacy_two_headers_kirp.txt",
        "sesame_layout_kirp.level3betas.txt",
    ],
)
def test_real_layouts_hold_the_same_values(name):
    whole, part = oncorigin.ingest(DATA / "methylation" / "tcga_kirp_27k.parquet"), oncorigin.ingest(FORMATS / name)
    known = whole.matching(part.layout).features()
    for row in part.features():
        assert any(np.allclose(row, other, atol=6e-4, equal_nan=True) for other in known)


@needs_data
def test_every_real_example_is_read_or_refused_for_its_reason():
    refused = {
        "idat": "SeSAMe or minfi",
        "goldengate": "not the cg probes",
        "m_values": "--values m",
        "bismark": "--manifest",
        "bedmethyl": "--manifest",
    }
    for path in FORMATS.iterdir():
        if reason := next((reason for word, reason in refused.items() if word in path.name), None):
            with pytest.raises(InputError, match=reason):
                oncorigin.ingest(path)
        else:
            betas = oncorigin.ingest(path).features()
            assert 0 <= np.nanmin(betas) < np.nanmax(betas) <= 1, path


def test_a_parquet_matrix_can_be_cut_to_a_probe_list(tmp_path):
    pq.write_table(pa.table({"probe": [A, B], "s": [0.25, 0.5]}), tmp_path / "b.parquet")
    assert oncorigin.ingest(tmp_path / "b.parquet", probes=write(tmp_path / "p.txt", f"{B}\n")).features().tolist() == [
        [0.5]
    ]


def test_no_sample_is_lost_or_blended(tmp_path):
    assert oncorigin.ingest(write(tmp_path / "b.csv", f"probe,ctrl,TGF_beta\n{A},0.1,0.2\n")).samples == [
        "TGF_beta",
        "ctrl",
    ]
    assert oncorigin.ingest(pa.table({"probe": [A, B], "s": [0.1, 0.2], "t": ["NA", "0.3"]})).samples == ["s", "t"]
    with pytest.raises(InputError, match="long table"):
        oncorigin.ingest(write(tmp_path / "b.csv", f"sample,probe,beta\ns,{A},0.1\nt,{A},0.9\n"))


@pytest.mark.parametrize(("build", "beta"), [("GRCh37", 1), ("GRCh38", 0)])
def test_illuminas_manifest_serves_both_builds(tmp_path, build, beta):
    manifest = write(
        tmp_path / "m.csv", f"IlmnID,Genome_Build,CHR,MAPINFO,CHR_hg38,Start_hg38\n{A},37,1,100,chr1,499\n"
    )
    calls = write(tmp_path / "s.cov", "chr1\t100\t100\t100\t3\t0\nchr1\t500\t500\t0\t0\t3\n")
    assert oncorigin.ingest(calls, manifest=manifest, build=build).features().tolist() == [[beta]]


@pytest.mark.parametrize("end", ["", "\t"])
@pytest.mark.parametrize("row", [0, 1])
def test_one_stray_cell_does_not_shift_the_samples(tmp_path, row, end):
    rows = [f"cg0000000{at}\t0.1\t0.2" + ("\t0.9" if at == row else end) for at in range(3)]
    path = write(tmp_path / "betas.tsv", "\n".join(["probe\tA\tB", *rows, ""]))
    if row and not end:
        with pytest.raises(InputError, match="line 3: has 4 columns"):
            oncorigin.ingest(path)
    else:  # the first row shows a column with no name, which is no sample
        cohort = oncorigin.ingest(path)
        assert cohort.samples == ["A", "B"]
        np.testing.assert_allclose(cohort.features(), [[0.1] * 3, [0.2] * 3], atol=1e-3)
