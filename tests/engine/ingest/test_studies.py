"""cBioPortal study folders."""

import pytest

import oncorigin
from tests.support import write

MAF = "Hugo_Symbol\tChromosome\tStart_Position\tReference_Allele\tTumor_Seq_Allele2\tTumor_Sample_Barcode\n"
STUDY = {
    "meta_study.txt": "cancer_study_identifier: x\nreference_genome: hg38\n",
    "meta_mutations.txt": "genetic_alteration_type: MUTATION_EXTENDED\ndatatype: MAF\ndata_filename: calls.txt\n",
    "calls.txt": f"#version 2.4\n{MAF}A\t1\t5\tC\tT\tS1\nA\t1\t6\tC\tT\tS1\nA\t1\t5\tC\tT\tS2\n",
    "meta_uncalled.txt": "genetic_alteration_type: MUTATION_UNCALLED\ndata_filename: data_uncalled.txt\n",
    "data_uncalled.txt": f"{MAF}A\t1\t9\tC\tT\tS2\n",
    "data_methylation.txt": "probe\tS1\ncg00000029\t0.5\n",
    "data_clinical_sample.txt": "#Patient Identifier\tSample Identifier\tCancer Type\n#STRING\tSTRING\tSTRING\n"
    "PATIENT_ID\tSAMPLE_ID\tCANCER_TYPE\nP1\tS1\tLung\nP1\tS2\tLung\nP2\tS3\tSkin\nP3\tS4\tSkin\nP4\tS5\tSkin\n",
    "data_clinical_patient.txt": "#Patient Identifier\tSex\nPATIENT_ID\tSEX\nP1\tFemale\nP2\tMale\n",
    "data_gene_panel_matrix.txt": "SAMPLE_ID\tmutations\nS1\tIMPACT410\nS2\tOUR-PANEL\nS3\tIMPACT341\n",
    "case_lists/cases_sequenced.txt": "stable_id: x_sequenced\ncase_list_ids: S1\tS2\tS4\n",
}


@pytest.fixture
def study(tmp_path):
    for name, text in STUDY.items():
        write(tmp_path / name, text)
    return tmp_path


def test_a_study_gives_its_mutations_build_and_sheet(study):
    cohort = oncorigin.ingest(study)
    assert dict(zip(cohort.samples, cohort.sizes.tolist(), strict=True)) == {"S1": 2, "S2": 1, "S3": 0, "S4": 0}
    assert (list(cohort.labels), list(cohort.donors)) == (["Lung", "Lung", "Skin", "Skin"], ["P1", "P1", "P2", "P3"])
    assert list(cohort.column("sex")) == ["female", "female", "male", ""]
    assert [assay.name for assay in cohort.assays] == ["IMPACT410", "unknown", "IMPACT341", "unknown"]
    assert (cohort.layout.genome.name, cohort.notes["missing_from_data"]) == ("GRCh38", ["S5"])


def test_a_sheet_takes_the_place_of_the_clinical_files(study):
    cohort = oncorigin.ingest(study, samples={"sample": ["S1", "S2"], "cancer_type": ["x", "y"]})
    assert list(cohort.labels)[:2] == ["x", "y"]


def test_a_meta_file_cannot_name_a_file_outside_its_study(study):
    write(study / "meta_mutations.txt", STUDY["meta_mutations.txt"].replace("calls.txt", "../calls.txt"))
    with pytest.raises(oncorigin.InputError, match="not inside the study"):
        oncorigin.ingest(study)
