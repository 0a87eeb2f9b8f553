import numpy as np
import pytest

from oncorigin import InputError
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.engine.genome.exons import gene_spans
from oncorigin.engine.variants.copy_number import read_copy_number
from tests.support import DATA, needs_data, write

SEG = "ID chrom loc.start loc.end num.mark seg.mean\n"


@pytest.fixture
def read(tmp_path):
    def read(text, samples="ab", build="GRCh37"):
        table = read_copy_number(write(tmp_path / "cn.txt", text.replace(" ", "\t")), BUILDS[build], list(samples))
        return {name: [None if cell != cell else cell for cell in cells] for name, cells in table.to_pydict().items()}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "sample MYC TP53\nb 2 NA\nother 0 0\na 0 -1\n",
        "Hugo_Symbol Entrez_Gene_Id b a\nMYC 4609 2 0\n 77 1 1\nTP53 7157  -1\nMYC 1 -2 -2\n",
        "sample MYC note TP53\nb 2 seen NA\na 0 seen -1\nTotal 2 all -1\n",
        "b a\nMYC 2 0\nTP53 NaN -1\n",
        "Title\n\n sample MYC TP53\n1 a 0,05 -0,4\n2 b 1,7 \n",
    ],
)
def test_matrices_in_either_orientation_and_as_ratios_give_the_same_calls(read, text):
    assert read(text, "abc") == {"MYC": [0, 2, None], "TP53": [-1, None, None]}


def test_samples_are_found_as_r_and_tcga_rename_them(read):
    samples = ["TCGA-OR-A5J1-01A-11D-A29I-10", "TCGA-OR-A5J1-06A-11D-A29I-10", "7-b"]
    assert read("gene TCGA.OR.A5J1.01 X7.B\nMYC 1 2\n", samples) == {"MYC": [1, None, 2]}


def test_arms_get_one_name_and_scale(read):
    expected = {"1p": [-1, 0], "8q": [1, None]}
    assert read("sample X1p chr8q\na -2 1\nb 0 \n") == expected
    assert read("ENTITY_STABLE_ID NAME a b\n1p_status 1p Loss Unchanged\n8q_status 8q Gain NA\n") == expected


def test_a_matrix_of_all_genes_gives_arms_too(read):
    genes = gene_spans(BUILDS["GRCh38"])[::3]
    rows = (
        f"{gene.name} {int(gene.chromosome == 6)} {-(gene.chromosome == 9 and gene.start > 4e7)}\n" for gene in genes
    )
    calls = read("Hugo_Symbol a b\n" + "".join(rows))
    assert [calls[arm] for arm in ("1p", "7p", "7q", "10p", "10q")] == [[0, 0], [1, 0], [1, 0], [0, 0], [0, -1]]


def test_segments_give_arms_and_genes(read):
    rows = "a 8 1 45000000 9 -0.5\na 8 47000000 128000000 9 0.3\na 8 128000001 129000000 9 1.8\n"
    calls = read(SEG + rows + "b chr8 1 146000000 9 0.02\nb chr9 21960000 21972000 9 -1.4\nb chrM 1 900 9 3\n")
    assert [calls[name] for name in ("8p", "8q", "9p", "MYC", "FGFR1", "CDKN2A", "TP53")] == [
        [-1, 0], [1, 0], [None, None], [2, 0], [-1, 0], [None, -2], [None, None],
    ]  # fmt: skip
    assert sum(name[0].isdigit() and name[-1] in "pq" for name in calls) == 39


def test_total_copies_are_set_against_the_ploidy(read):
    rows = "a 1 1 248000000 4\na 8 1 45000000 2\na 8 47000000 145000000 5\na 17 39000000 40000000 20\n"
    calls = read("Sample Chromosome Start End Copy_Number\n" + rows, "a", "GRCh38")
    assert [calls[name][0] for name in ("1q", "8p", "8q", "MYC", "ERBB2")] == [0, -1, 1, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample 1p 1q\na 0 0\nb 0 lots\n", "line 3, column '1q': 'lots' is not"),
        ("sample MYC\na 2\nb 7\n", "line 3, column 'MYC': 7 is not a call .* as segments"),
        ("sample MYC\na 2\na 0\n", "sample 'a' twice"),
        ("sample MYC\nx 2\n", "names none of the samples"),
        (SEG + "a 1 5 9 1 0\na 1 ten 20 1 0\n", "line 3, column 'loc.start': 'ten' is not a position"),
        (SEG + "a 1 5 9 1 high\n", "line 2, column 'seg.mean': 'high' is not a number"),
        (SEG + "a 1 50 9 1 0\n", "line 2, column 'loc.end': the segment ends before"),
        (SEG + "a one 5 9 1 0\n", "line 2, column 'chrom': 'one' is not a chromosome"),
        (SEG + "a 17 5 83257441 1 0\n", "another build"),
    ],
)
def test_errors_name_the_cell(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@needs_data
@pytest.mark.parametrize(("name", "width"), [("exomes.arms.tsv", 39), ("panels.copy_number.parquet", 240)])
def test_real_matrices_are_read_as_they_are(name, width):
    import polars as pl

    path = DATA / "cohorts" / name
    frame = pl.read_csv(path, separator="\t") if name.endswith("tsv") else pl.read_parquet(path)
    table = read_copy_number(path, BUILDS["GRCh37"], frame["sample"].to_list())
    assert table.num_columns == width
    np.testing.assert_array_equal(pl.DataFrame(table).to_numpy(), frame.drop("sample").to_numpy())
