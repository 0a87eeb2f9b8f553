import json
import os
import shutil
import subprocess
import sys

import pytest
import typer

import oncorigin
from oncorigin.cli.app import app
from tests.support import COMMAND, ROOT, random_cohort, run, succeed, vcf, write


def modules_after(code, *arguments):
    script = f"import sys, atexit; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_commands_import_only_what_they_need(cohort_path, tmp_path):
    optional = {"polars", "cyvcf2", "skopt", "sklearn", "matplotlib", "distributed"}
    for arguments, barred in [
        (["--help"], {"numpy", "numba", "pyarrow", "jax"}),
        (["ingest", write(tmp_path / "a.vcf", vcf(["1 5 C T"])), "-o", tmp_path / "c"], {"jax"}),
        (["augment", cohort_path, "--rate", 0.1, "-o", tmp_path / "a"], {"jax"}),
        (["train", cohort_path, "--steps", 1, "-o", tmp_path / "m"], set()),
    ]:
        assert not modules_after("from oncorigin.cli.app import main; main()", *arguments) & (barred | optional)


def test_results_go_to_standard_output(tmp_path):
    succeed(
        "ingest", write(tmp_path / "my calls" / "a.vcf", vcf(["1 5 C T", "1 6 C T q10"])), "-o", tmp_path / "my cohort"
    )
    described = json.loads(succeed("info", tmp_path / "my cohort", "--json").stdout)
    assert (described["samples"][0]["sample"], described["samples"][0]["snvs"]) == ("a", 1)
    assert described["dropped"] == {"failed_filter": 1}
    header, row = succeed("predict", "exome", tmp_path / "my cohort").stdout.splitlines()
    assert header.split("\t")[:8] == ["sample", "call", "type1", "p1", "type2", "p2", "type3", "p3"]
    assert row.startswith("a\tuncertain\t")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ingest none.vcf -o c", "none.vcf: No such file"),
        ("info .", "not a stored cohort or model"),
        ("features exome -o f.xlsx", "must end in .parquet or .tsv"),
        ("evaluate a b -o c --rates 2%", "not a list of numbers"),
    ],
)
def test_errors_are_short_and_leave_nothing(tmp_path, arguments, message):
    done = run(*arguments.split(), cwd=tmp_path)
    assert done.returncode
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not done.stdout
    assert not os.listdir(tmp_path)


def test_a_damaged_model_is_named(model_path, cohort_path, tmp_path):
    weights = shutil.copytree(model_path, tmp_path / "model") / "weights.arrow"
    weights.write_bytes(weights.read_bytes()[::-1])
    done = run("predict", tmp_path / "model", cohort_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[-1].startswith(f"error: {weights}: damaged")


def test_predict_into_head_is_quiet(tmp_path):
    random_cohort({f"s{at}": 2 for at in range(3000)}, tmp_path / "cohort")
    with subprocess.Popen(
        [*COMMAND, "predict", "spectrum", tmp_path / "cohort"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().startswith(b"sample\t")
        process.stdout.close()
        assert all(line.startswith(b"Device") for line in process.stderr.read().splitlines())
    assert process.returncode == 0


def test_every_option_is_in_the_manual():
    manual = (ROOT / "docs" / "cli.md").read_text()
    for name, command in typer.main.get_command(app).commands.items():
        assert f"oncorigin {name}" in manual
        for option in (option for option in command.params if option.opts[0].startswith("-")):
            assert any(flag in manual for flag in option.opts + option.secondary_opts), option.opts


def test_the_methylation_demo_runs(tmp_path):
    report = oncorigin.demo(tmp_path / "demo", methylation=True)
    assert "simulated methylation" in report.read_text()
    assert "sim-skin" in (tmp_path / "demo" / "patients" / "patient.html").read_text()
