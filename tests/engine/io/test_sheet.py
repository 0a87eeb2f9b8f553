import gzip

import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.io.sheet import read_sheet
from tests.support import random_calls, write


@pytest.fixture
def sheet_of(tmp_path):
    return lambda text, **options: read_sheet(write(tmp_path / "sheet.csv", text), **options)


def test_sex_and_age_get_one_spelling(sheet_of):
    sheet = sheet_of("Sample;SEX;Age\na;F;58\nb;Male;90+\nc;unknown;NA\nd;[Not Available];61,5\ne;m;6 months\n")
    assert list(sheet.column("sex").values()) == ["female", "male", "", "", "male"]
    assert list(sheet.column("age").values()) == ["58", "90", "", "61.5", "0.5"]


@pytest.mark.parametrize(
    ("column", "cell"), [("age", "old"), ("age", "-4"), ("age", "21900"), ("age", "1961-04-02"), ("sex", "2")]
)
def test_a_malformed_age_or_sex_is_named(sheet_of, column, cell):
    with pytest.raises(InputError, match=f"sheet.csv, line 4, column '{column}': '{cell}' is not"):
        sheet_of(f"sample,{column}\na,\n\nb,{cell}\n")


def test_other_names_of_sex_and_age_count_only_if_their_cells_fit(sheet_of):
    sheet = sheet_of("sample,gender,age_at_diagnosis\na,FEMALE,21900\n")
    assert {name: sheet.cell("a", name) for name in sheet.columns} == {
        "gender": "FEMALE",
        "age_at_diagnosis": "21900",
        "sex": "female",
    }


def test_tissue_is_the_label_only_where_there_is_no_other(sheet_of):
    alone = sheet_of("sample,tissue\na,Lung\n")
    assert alone.column("cancer_type") == alone.column("tissue") == {"a": "Lung"}
    both = sheet_of("sample,cancer_type,tissue\na,,Lung\nb,LUAD,Lung\n")
    assert (both.column("cancer_type"), both.cell("a", "tissue")) == ({"a": "", "b": "LUAD"}, "Lung")


@pytest.mark.parametrize("text", ["sample\na\nb\n", "Sample list\nsample_id,batch\na,1\nb,2\n", "sample,x\na,1\nb,2"])
def test_a_sheet_needs_no_label(sheet_of, text):
    assert list(sheet_of(text).samples) == ["a", "b"]


def test_a_bed_file_is_found_beside_the_sheet(sheet_of, tmp_path):
    sheet = sheet_of("sample,assay\na,ours.bed\nb,IMPACT410\nc,NA\n")
    assert sheet.column("assay") == {"a": str(tmp_path / "ours.bed"), "b": "IMPACT410", "c": ""}


def test_a_partly_blank_donor_column_is_refused_with_its_rows(sheet_of):
    with pytest.raises(InputError, match=r"donor is blank on lines 3 \(b\), 5 \(d\), and filled"):
        sheet_of("donor,sample\nD1,a\n,b\nD2,c\nNA,d\n")
    assert sheet_of("donor,sample\n,a\n,b\n").column("donor") == {"a": "", "b": ""}
    assert sheet_of("donor,sample,path\nD1,a,1.vcf\n,a,2.vcf\n").column("donor") == {"a": "D1"}


def test_a_huge_sheet_is_refused_before_it_is_read_whole(tmp_path):
    lines = gzip.compress(b"a,b\n" * 1_000_000, 1)
    # The damage at the end would give another error, if reading got that far.
    path = write(tmp_path / "s.csv.gz", gzip.compress(b"sample,donor\n") + lines * 4 + b"damage")
    with pytest.raises(InputError, match="larger than the limit of 2,000,000 lines"):
        read_sheet(path)


def test_an_illumina_sheet_names_arrays_by_their_barcodes(tmp_path):
    sheet = "[Header],,,\nDate,2024,,\n[Data],,,\nSample_ID,Sample_Name,Sentrix_ID,Sentrix_Position\n"
    sheet += "1,first,209900110001,R01C01\nsecond,,209900110001,R02C01\n"
    betas = ",209900110001_R02C01,X209900110001_R01C01\ncg00000029,0.25,0.5\n"
    cohort = oncorigin.ingest(write(tmp_path / "b.csv", betas), samples=write(tmp_path / "s.csv", sheet))
    assert (cohort.samples, cohort.betas.tolist()) == (["first", "second"], [[0.5], [0.25]])


def test_cbioportal_clinical_files_are_one_sheet(tmp_path):
    comments = "#Patient ID\tSample ID\tCancer Type\n#STRING\tSTRING\tSTRING\n#1\t1\t1\n"
    rows = "PATIENT_ID\tSAMPLE_ID\tCANCER_TYPE\nP1\ta\tGlioma\nP1\tb\tGlioma\nP2\tc\tMelanoma\n"
    write(tmp_path / "data_clinical_patient.txt", comments + "PATIENT_ID\tSEX\tAGE\nP1\tFemale\t>89\n")
    sheet = write(tmp_path / "data_clinical_sample.txt", comments + rows)
    cohort = oncorigin.ingest(random_calls(dict.fromkeys("abc", 1)), samples=sheet, build="GRCh37")
    assert cohort.sheet.select(["donor", "cancer_type", "sex", "age"]).to_pydict() == {
        "donor": ["P1", "P1", "P2"],
        "cancer_type": ["Glioma", "Glioma", "Melanoma"],
        "sex": ["female", "female", ""],
        "age": ["89", "89", ""],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_excel_s_encodings_give_the_same_names(sheet_of, encoding):
    filler = "".join(f"s{at}\tLung\r\n" for at in range(8000))  # so that the accents come late
    sheet = sheet_of(f"sample\tcancer_type\r\n{filler}Müller €1\tCôlon\r\n".encode(encoding))
    assert (len(sheet.samples), sheet.cell("Müller €1", "cancer_type")) == (8001, "Côlon")


@pytest.mark.parametrize("name", ["Ã©¤¤¤¤§§", "µ", "肺癌", "ÿþ"])
def test_valid_utf_8_is_never_read_as_anything_else(sheet_of, name):
    assert list(sheet_of(f"sample,donor\n{name},d\n").samples) == [name]


def test_quotation_marks_in_cells(sheet_of):
    sheet = sheet_of('sample,note\na,5" wide\nb, "one, two"\nc,"two\nlines"\n')
    assert sheet.column("note") == {"a": '5" wide', "b": "one, two", "c": "two\nlines"}
    with pytest.raises(InputError, match="line 2: a quotation mark is not closed"):
        sheet_of('sample,donor\na,"d1\nb,d2\nc,d3\n')
