"""The same content, however it is written or saved, gives the same cohort."""

import gzip
import io

import cyvcf2
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import oncorigin
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES
from oncorigin.engine.genome.channels import CHANNELS
from tests.support import random_calls, stacked, vcf, write

SNVS = st.lists(
    st.tuples(
        st.sampled_from(CHROMOSOMES), st.integers(1, 48_000_000), st.permutations("ACGT").map(lambda bases: bases[:2])
    ),
    min_size=1,
    max_size=30,
)
CONTIGS = "".join(
    f"##contig=<ID={name},length={size}>\n" for name, size in zip(CHROMOSOMES, BUILDS["GRCh37"].lengths, strict=True)
)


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


def call_files(folder, rows):
    """`rows` are (chromosome, position, REF, ALT) of the sample S."""
    table = pa.table(dict(zip(("chrom", "pos", "ref", "alt"), zip(*rows, strict=True), strict=True)))
    plain = write(folder / "S.vcf", vcf([" ".join(map(str, row)) for row in rows], header=CONTIGS))
    yield plain
    reader = cyvcf2.VCF(plain)
    writer = cyvcf2.Writer(str(folder / "S.bcf"), reader, "wb")
    for record in reader:
        writer.write_record(record)
    writer.close()
    yield folder / "S.bcf"
    paired = [f"chr{on} {at} {ref.lower()} {alt.lower()} . . GT 0/1 0/0" for on, at, ref, alt in rows]
    yield write(folder / "S.vcf.gz", gzip.compress(vcf(paired, ["TUMOR", "NORMAL"]).encode()))
    maf = ["Tumor_Sample_Barcode", "Chromosome", "Start_Position", "Reference_Allele", "Tumor_Seq_Allele2"]
    yield write(folder / "a.maf", "#version 2.4\n" + text_of([maf, *(["S", *row] for row in rows)]))
    icgc = ["icgc_sample_id", "chromosome", "chromosome_start", "reference_genome_allele", "mutated_to_allele"]
    yield write(folder / "a.tsv", text_of([icgc, *(["S", *row] for row in rows * 2)]))
    yield write(
        folder / "a.txt",
        text_of(["P", "S", ".", "GRCh37", "SNP", on, at, at, ref, alt, "SOMATIC"] for on, at, ref, alt in rows),
    )
    pq.write_table(table, folder / "S.parquet")
    pyarrow.feather.write_feather(table, folder / "S.arrow")
    yield from (folder / "S.parquet", folder / "S.arrow", pl.from_arrow(table).with_columns(sample=pl.lit("S")))


@given(SNVS, st.randoms())
def test_every_format_and_order_gives_the_same_draws(tmp_path_factory, snvs, random):
    rows = [(on, at, *bases) for on, at, bases in snvs]
    cohorts = [oncorigin.ingest(next(call_files(tmp_path_factory.mktemp("first"), rows)))]
    random.shuffle(rows)
    cohorts += [oncorigin.ingest(source, build="GRCh37") for source in call_files(tmp_path_factory.mktemp("all"), rows)]
    assert cohorts[0].sizes.tolist() == [len(set(rows))]
    for cohort in cohorts[1:]:
        assert cohort.fingerprint == cohorts[0].fingerprint
        assert (stacked(cohort.augment(0.5, 2)) == stacked(cohorts[0].augment(0.5, 2))).all()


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
    table = write(tmp_path / "c.csv", "sample,chrom,pos,ref,alt\na,1,1.234567E+06,C,T\nTotal,,1234567,,\n")
    assert oncorigin.ingest(table, build="GRCh37").samples == ["a"]


def test_a_damaged_first_region_is_not_taken_for_a_title(tmp_path):
    with pytest.raises(oncorigin.InputError, match="line 1"):
        oncorigin.ingest(
            random_calls({"a": 1}), build="GRCh37", genes=write(tmp_path / "g.bed", "chr1\tNA\t9\tA\nchr1\t1\t9\tB\n")
        )
