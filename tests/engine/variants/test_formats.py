"""The same content, however it is written or saved, gives the same cohort."""

import gzip
import io

import numpy as np
import pytest
import xlsxwriter

import oncorigin
from oncorigin.engine.genome.channels import CHANNELS
from tests.support import random_calls, stacked, write


def text_of(rows, separator="\t", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def workbook(rows):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return file.getvalue()


SAVED = {
    "tsv": text_of,
    "csv": lambda rows: text_of(rows, ","),
    "semicolons": lambda rows: text_of(rows, ";", "\r\n"),
    "old mac": lambda rows: text_of(rows, ",", "\r"),
    "marked": lambda rows: "\ufeff" + text_of(rows, ","),
    "quoted": lambda rows: text_of([[f'"{cell}"' for cell in row] for row in rows], ","),
    "padded": lambda rows: text_of(rows, ", "),
    "titled": lambda rows: "Our cohort\n\n" + text_of(rows),
    "empty rows": lambda rows: text_of([*rows[:2], [""] * len(rows[0]), *rows[2:], []], ","),
    "extra cells": lambda rows: text_of([[*row, "", ""] for row in rows], ","),
    "no last end": lambda rows: text_of(rows).rstrip(),
    "gzip": lambda rows: gzip.compress(text_of(rows).encode()),
    "xlsx": workbook,
}


@pytest.mark.parametrize("way", SAVED)
def test_tables_and_sheets_survive_how_people_save_them(tmp_path, way):
    calls = random_calls({"007": 5, "NA": 4, "é x": 3})
    sheet = [
        ["Sample", "Cancer Type", "DONOR", "split1"],
        ["007", "Lung", "d1", "train"],
        ["NA", "Lung", "d2", "test"],
        ["é x", "lung", "d1", "train"],
    ]
    rows = [[name.upper() for name in calls.column_names], *(list(row.values()) for row in calls.to_pylist())]
    cohort = oncorigin.ingest(
        write(tmp_path / "calls", SAVED[way](rows)),
        samples=write(tmp_path / "sheet", SAVED[way](sheet)),
        build="GRCh37",
    )
    assert (cohort.features() == oncorigin.ingest(calls, build="GRCh37").features()).all()
    assert (cohort.samples, list(cohort.labels), list(cohort.donors)) == (
        ["007", "NA", "é x"],
        ["Lung"] * 3,
        ["d1", "d2", "d1"],
    )


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("turned", [False, True])
def test_spectra_are_read_in_either_orientation(tmp_path, way, turned):
    counts = np.random.default_rng(0).integers(0, 50, (2, 96))
    rows = [["sample", *CHANNELS[::-1]], ["a", *counts[0, ::-1].tolist()], ["b", *counts[1, ::-1].tolist()]]
    cohort = oncorigin.ingest(write(tmp_path / "s", SAVED[way](list(zip(*rows, strict=True)) if turned else rows)))
    assert (cohort.features() == counts).all()
    assert (stacked(cohort.augment(0.25)).sum(axis=1) == counts.sum(axis=1) // 4).all()


def test_samples_missing_on_either_side_are_named(tmp_path):
    sheet = write(tmp_path / "s.csv", "sample,cancer_type\na,X\nc,Y\n")
    described = oncorigin.ingest(random_calls({"a": 1, "b": 1}), samples=sheet, build="GRCh37").info()
    assert (described["missing_from_sheet"], described["missing_from_data"]) == (["b"], ["c"])


def test_a_sheet_that_contradicts_itself_is_refused(tmp_path):
    with pytest.raises(oncorigin.InputError, match="line 3: sample a has cancer_type 'Y'"):
        oncorigin.ingest(
            random_calls({"a": 1}), samples=write(tmp_path / "s.csv", "sample,cancer_type\na,X\na,Y\n"), build="GRCh37"
        )


def test_a_total_row_makes_no_sample(tmp_path):
    table = write(
        tmp_path / "c.csv", "sample,chrom,pos,ref,alt\na,1,1.234567E+06,C,T\nTotal,,1234567,,\nSum,1,1234567,,\n"
    )
    assert oncorigin.ingest(table, build="GRCh37").samples == ["a"]


def test_a_damaged_first_region_is_not_taken_for_a_title(tmp_path):
    with pytest.raises(oncorigin.InputError, match="line 1"):
        oncorigin.ingest(
            random_calls({"a": 1}), build="GRCh37", genes=write(tmp_path / "g.bed", "chr1\tNA\t9\tA\nchr1\t1\t9\tB\n")
        )
