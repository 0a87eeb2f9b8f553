"""Options that do nothing for the input, --format, assays, and inputs that cannot share a cohort."""

import inspect
from dataclasses import fields

import numpy as np
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.ingest.apart import ingest_apart
from oncorigin.engine.ingest.request import Request
from tests.support import ROOT, vcf, write

CASES = ROOT / "tests" / "cases"
MANIFEST = {"manifest": CASES / "bedmethyl.manifest.tsv"}
INPUTS = {
    "vcf": (CASES / "muse.a.vcf", {}),
    "maf": (CASES / "maf_status.a.maf", {}),
    "spectra": (CASES / "sbs192.a.tsv", {}),
    "arrays": (CASES / "matrix_index.a.csv", {}),
    "sequencing": (CASES / "bedmethyl_nan.a.bed", MANIFEST),
}
OF_METHYLATION = [{"min_depth": 5}, {"values": "m"}, MANIFEST, {"probes": "probes.txt"}]
OF_CALLS = [{"reference": "a.fa"}, {"chain": "a.chain"}, {"all_samples": True}, {"tumour_column": "T"}]
OF_CALLS += [{"bin_size": 5000}, {"sex_bins": True}, {"genes": "a.bed"}, {"filters": "PASS"}, {"sample_column": "s"}]
IDLE = {
    "vcf": [*OF_METHYLATION, {"sample_column": "s"}],
    "maf": [{"all_samples": True}, {"tumour_column": "T"}, {"filters": "PASS,wga"}],
    "spectra": OF_METHYLATION + OF_CALLS,
    "arrays": [*OF_CALLS, {"min_depth": 5}, {"assay": "exome"}, {"copy_number": "a.seg"}, {"blocks": "bins"}],
    "sequencing": [{"values": "percent"}],
}
CALLS = "sample,chrom,pos,ref,alt\na,12,25398284,C,T\n"


@pytest.mark.parametrize(("kind", "option"), [(kind, option) for kind, options in IDLE.items() for option in options])
def test_an_option_that_would_do_nothing_is_refused(kind, option, tmp_path):
    path, needed = INPUTS[kind]
    with pytest.raises(InputError, match=f"--{next(iter(option)).replace('_', '-')} is only for .* do nothing here"):
        oncorigin.ingest(path, tmp_path / "cohort", **needed, **option)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", INPUTS)
def test_a_build_that_contradicts_nothing_and_default_values_are_accepted(kind):
    path, needed = INPUTS[kind]
    given = oncorigin.ingest(path, build="GRCh37", values="beta", min_depth=1, split_multi_base=True, **needed)
    np.testing.assert_equal(given.features(), oncorigin.ingest(path, **needed).features())


def test_a_request_has_the_arguments_and_defaults_of_ingest():
    defaults = {name: one.default for name, one in inspect.signature(oncorigin.ingest).parameters.items()}
    assert defaults == {field.name: field.default for field in fields(Request)}


def test_a_format_settles_what_detection_cannot(tmp_path):
    records = write(tmp_path / "a.txt", vcf(["1 5 C T . . GT 0/1", "1 6 C T . . GT 0/0"], ["S"]).split("S\n")[1])
    with pytest.raises(InputError, match="not a format"):
        oncorigin.ingest(records, build="GRCh37")
    assert oncorigin.ingest(records, build="GRCh37", format="VCF").sizes.tolist() == [1]
    for path, name, message in [
        (INPUTS["vcf"][0], "maf", "is a VCF, but --format says maf"),
        (INPUTS["maf"][0], "spectra", "--format says spectra"),
        (INPUTS["maf"][0], "bam", "must be one of vcf, "),
    ]:
        with pytest.raises(InputError, match=message):
            oncorigin.ingest(path, format=name)


def test_a_sample_on_a_panel_with_no_call_is_kept(tmp_path, caplog):
    calls = write(tmp_path / "calls.csv", CALLS)
    sheet = write(tmp_path / "sheet.csv", "sample,assay\na,IMPACT410\nb,IMPACT341\nc,exome\nd,\n")
    cohort = oncorigin.ingest(calls, samples=sheet, build="GRCh37")
    assert (cohort.samples, cohort.sizes.tolist()) == (["a", "b"], [1, 0])
    assert [assay.name for assay in cohort.assays] == ["IMPACT410", "IMPACT341"]
    assert "kept with no variants (1): b" in caplog.text
    assert oncorigin.ingest(calls, samples=sheet, build="GRCh37", assay="ACCESS129").samples == ["a", "b", "d"]


def test_calls_that_were_not_read_do_not_make_a_clean_panel(tmp_path):
    calls, broken = write(tmp_path / "a.csv", CALLS), write(tmp_path / "b.csv", CALLS.replace("a,12,2", "b,12,x"))
    options = {"build": "GRCh37", "assay": "IMPACT410"}
    with_paths = write(tmp_path / "sheet.csv", "sample,path\na,a.csv\nb,b.csv\n")
    assert oncorigin.ingest(calls, samples=with_paths, **options).samples == ["a"]
    assert oncorigin.ingest(
        [calls, broken], samples={"sample": ["a", "b"]}, skip_bad_files=True, **options
    ).samples == ["a"]
    with pytest.raises(InputError, match="names none of the samples"):
        oncorigin.ingest(calls, samples={"sample": ["A-1", "B-1"]}, **options)


def test_copy_number_and_blocks_reach_the_cohort(tmp_path):
    options = {
        "build": "GRCh37",
        "copy_number": write(tmp_path / "arms.csv", "sample,8q\na,1\n"),
        "blocks": "spectrum,indels",
    }
    cohort = oncorigin.ingest(calls := write(tmp_path / "calls.csv", CALLS), **options)
    assert list(cohort.layout.spans) == ["spectrum", "indels"]
    assert cohort.covariates(["copy_number:8q"])[1].tolist() == [[1]]
    with pytest.raises(InputError, match="--bin-size: only for the block `bins`"):
        oncorigin.ingest(calls, bin_size=100_000, **options)


def test_inputs_of_several_kinds_and_builds_are_read_apart(tmp_path):
    write(tmp_path / "old.vcf", vcf(["1 5 C T PASS TNC=ACG;AF=0.25", "1 9 CT C"]))
    write(tmp_path / "bare.vcf", vcf(["1 6 C T"]))
    write(tmp_path / "new.vcf", vcf(["1 7 C A PASS AF=0.5", "1 8 C A"], header="##reference=hg38\n"))
    write(tmp_path / "counts.csv", f"sample,{','.join(CHANNELS)}\nspectrum{',1' * 96}\n")
    write(tmp_path / "betas.csv", "probe,array\ncg00000029,50\ncg00000108,25\n")
    sheet = {"sample": ["old", "clean"], "assay": ["", "IMPACT410"]}
    parts = ingest_apart(
        tmp_path, samples=sheet, values="percent", sex_bins=True, copy_number={"sample": ["new"], "8q": [1]}
    )
    sizes = {name: size for cohort, _ in parts for name, size in zip(cohort.samples, cohort.sizes, strict=True)}
    assert sizes == {"old": 1, "bare": 1, "new": 2, "spectrum": 96, "array": 2, "clean": 0}
    of = {name: cohort for cohort, files in parts for name in files}
    assert (len(parts), of["old"].layout.channels, of["new"].layout.genome.name) == (5, 96, "GRCh38")
    assert of["old"].variants().select("pos", "allele_fraction").rows() == [(5, 0.25), (10, None)]
    with pytest.raises(InputError, match="--min-depth is only for"):
        ingest_apart(tmp_path, values="percent", min_depth=3)
    with pytest.raises(InputError, match="a cohort has one kind"):
        oncorigin.ingest(tmp_path)
