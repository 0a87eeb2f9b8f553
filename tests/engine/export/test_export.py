import json
import os
import resource
import signal
import subprocess

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

import oncorigin
from oncorigin import InputError
from tests.support import COMMAND, random_cohort, random_exomes, stacked, start, succeed, wait_until

COPIES = 28  # with 10-kb bins, a shard holds 232 rows


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    random_cohort(
        {f"s{at}": 300 for at in range(40)}, path := tmp_path_factory.mktemp("wide") / "cohort", bin_size=10_000
    )
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.parquet")}


@pytest.fixture(scope="module")
def expected(wide):
    oncorigin.write_augmented(wide, wide.with_name("one thread"), rate=0.5, copies=COPIES, threads=1)
    return contents(wide.with_name("one thread"))


@pytest.mark.parametrize("name", ["f.tsv", "f.parquet"])
def test_features_have_a_named_column_each(tmp_path, name):
    cohort = random_cohort({"a": 50, '"b': 70, "=1+1": 9})
    oncorigin.write_features(cohort, tmp_path / name)
    table = pl.read_parquet(tmp_path / name) if "parquet" in name else pl.read_csv(tmp_path / name, separator="\t")
    assert table.columns == ["sample", *cohort.feature_names]
    assert table["sample"].to_list() == ['"b', "=1+1" if "parquet" in name else "'=1+1", "a"]
    assert (table.drop("sample").to_numpy() == cohort.features()).all()


def test_shards_hold_the_streams_rows(cohort, tmp_path):
    oncorigin.write_augmented(cohort, tmp_path / "out", rate=0.1, copies=3, seed=2)
    table = pq.read_table(tmp_path / "out")
    assert json.loads(table.schema.metadata[b"feature_names"]) == cohort.feature_names
    assert table["sample"].to_pylist() == np.repeat(cohort.samples, 3).tolist()
    assert table["copy"].to_pylist() == [0, 1, 2] * len(cohort)
    assert (
        pl.read_parquet(tmp_path / "out" / "*.parquet")["counts"].to_numpy() == stacked(cohort.augment(0.1, 3, seed=2))
    ).all()
    with pytest.raises(InputError, match="--force"):
        oncorigin.write_augmented(cohort, tmp_path / "out", rate=0.1, copies=3, seed=3)


def test_ctrl_c_leaves_no_result_and_a_rerun_does_the_rest(wide, expected, tmp_path):
    arguments = ["augment", wide, "--rate", 0.5, "--copies", COPIES, "-o", tmp_path / "out", "--threads"]
    process = start(*arguments, 1)
    wait_until(lambda: list(tmp_path.glob("*/*.parquet")), process)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode
    assert not (tmp_path / "out").exists()
    finished = {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("*/*.parquet")}
    succeed(*arguments, 2)
    assert contents(tmp_path / "out") == expected
    assert finished == {name: (tmp_path / "out" / name).stat().st_mtime_ns for name in finished}
    (tmp_path / "out" / max(expected)).unlink()
    succeed(*arguments, 2)
    assert contents(tmp_path / "out") == expected
    assert os.listdir(tmp_path) == ["out"]


def test_a_full_disk_leaves_nothing(cohort_path, cohort, tmp_path):
    list(cohort.augment(0.5))  # the kernels are cached before the limit is set
    command = [*COMMAND, "augment", cohort_path, "--rate", "0.5", "--copies", "500", "-o", tmp_path / "out"]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)),
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error:")
    assert not os.listdir(tmp_path)


def test_a_cluster_that_loses_a_worker_writes_the_same_rows(wide, expected, tmp_path, cluster):
    process = start(
        "augment",
        wide,
        "--rate",
        0.5,
        "--copies",
        COPIES,
        "-o",
        tmp_path / "out",
        "--scheduler",
        cluster.scheduler_address,
    )
    wait_until(lambda: len(list(tmp_path.glob("*/.part*"))) == 2, process)
    os.kill(cluster.workers[0].pid, signal.SIGKILL)
    assert process.wait(120) == 0, process.stderr.read()
    assert contents(tmp_path / "out") == expected
    assert len(os.listdir(tmp_path / "out")) == len(expected) + 1


@pytest.mark.parametrize("form", [{}, {"sparse": True}, {"format": "arrow"}, {"sparse": True, "format": "arrow"}])
def test_a_shard_with_damage_in_its_middle_is_written_again(cohort, tmp_path, form):
    (shard,) = oncorigin.write_augmented(cohort, tmp_path / "out", rate=0.1, copies=3, **form)
    whole, expected = shard.read_bytes(), cohort.augment(0.1, 3, batch_size=600)[0].to_csr()
    shard.write_bytes(whole[: len(whole) // 2] + b"\xff" * 4 + whole[len(whole) // 2 + 4 :])
    assert oncorigin.write_augmented(cohort, tmp_path / "out", rate=0.1, copies=3, **form) == [shard]
    assert shard.read_bytes() == whole
    table = (pl.read_ipc if "format" in form else pl.read_parquet)(tmp_path / "out")
    assert table.columns == ["sample", "copy", *(["indices", "values"] if "sparse" in form else ["counts"])]
    if "sparse" in form:
        assert table["indices"].list.len().to_list() == np.diff(expected.indptr).tolist()
        assert table["indices"].explode().drop_nulls().to_list() == expected.indices.tolist()
        assert table["values"].explode().drop_nulls().to_list() == expected.data.tolist()
    else:
        np.testing.assert_array_equal(table["counts"].to_numpy(), expected.toarray())


def test_the_commands_take_blocks_facts_and_steps(tmp_path):
    cohort = oncorigin.ingest(random_exomes({"a": 200, "b": 300}), build="GRCh37").with_columns(sex=["female", ""])
    cohort.save(tmp_path / "c")
    succeed("features", "c", "--blocks", "indels,pentanucleotides,sex", "-o", "f.tsv", cwd=tmp_path)
    table = pl.read_csv(tmp_path / "f.tsv", separator="\t")
    assert table["sex"].to_list() == [1, None]
    assert table["AA[C>A]AA"].null_count() == 2
    assert table[:, 1:16].sum_horizontal().to_list() == cohort.indel_counts.tolist()
    steps = ["--targets", "IMPACT341", "--tumour-fraction", 0.02, "--depth", 500, "--blood", "c"]
    succeed("augment", "c", "--blocks", "spectrum,coding,sex", *steps, "-o", "out", cwd=tmp_path)
    expected = cohort.augment(
        blocks="spectrum,coding", targets="IMPACT341", tumour_fraction=0.02, depth=500, blood=cohort
    )
    shards = pl.read_parquet(tmp_path / "out")
    np.testing.assert_array_equal(shards["counts"].to_numpy(), stacked(expected))
    np.testing.assert_array_equal(shards["covariates"].to_numpy(), [[1], [np.nan]])
