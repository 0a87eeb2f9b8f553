import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import oncorigin
from oncorigin import InputError
from oncorigin.engine.io import workbooks
from oncorigin.engine.io.sheet import read_sheet
from oncorigin.engine.io.tsv import write_matrix
from tests.support import write


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress])
def test_damage_inside_a_compressed_file_is_an_input_error(tmp_path, compress):
    whole = compress(("sample,donor\n" + "".join(f"s{at},d{at * at}\n" for at in range(300))).encode())
    for at in range(12, 200, 11):
        with pytest.raises(InputError):
            read_sheet(write(tmp_path / "s.csv", whole[:at] + b"\xff\x07\xff" + whole[at + 3 :]))


def test_a_parquet_file_of_too_many_rows_is_refused_by_its_footer(tmp_path):
    pq.write_table(pa.table({"sample": pa.repeat("a", 2_000_001)}), tmp_path / "s.parquet")
    with pytest.raises(InputError, match="limit of 2,000,000 lines"):
        read_sheet(tmp_path / "s.parquet")


def test_a_workbook_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_MEGABYTES", 1)
    with zipfile.ZipFile(tmp_path / "s.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(2 << 20))
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        read_sheet(tmp_path / "s.xlsx")


def test_a_far_cell_in_a_workbook_is_refused_unless_it_is_only_formatted(tmp_path):
    def book_with(far):
        with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["sample", "a"])
            sheet.write(99_999, 200, far, book.add_format({"bold": True}))
        return tmp_path / "s.xlsx"

    assert list(read_sheet(book_with("")).samples) == ["a"]
    with pytest.raises(InputError, match="spans 20,100,000 cells"):
        read_sheet(book_with("x"))


def test_a_written_matrix_has_empty_cells_and_no_formulas(tmp_path):
    matrix = np.array([[0.25, np.nan], [0.1, 2]], np.float32)
    write_matrix(tmp_path / "m.tsv", {"sample": ["=1+1", 'a"b']}, ["x", "@y"], matrix)
    assert (tmp_path / "m.tsv").read_text() == 'sample\tx\t\'@y\n\'=1+1\t0.25\t\n"a""b"\t0.1\t2.0\n'


@pytest.mark.parametrize("row", [0, 300])
def test_damaged_text_in_a_parquet_file_is_an_input_error(tmp_path, row):
    names = [b"cg\x81" if at == row else b"cg%08d" % at for at in range(301)]
    table = pa.table({"sample": pa.array(names).view(pa.string()), "a": np.full(301, 0.5)})
    pq.write_table(table, tmp_path / "t.parquet", write_statistics=False)
    for read in (read_sheet, oncorigin.ingest):
        with pytest.raises(InputError, match=r"t\.parquet"):
            read(tmp_path / "t.parquet")
