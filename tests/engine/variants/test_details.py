"""Indels, and what a file says of a variant beside its place: reads, consequence, protein change, outer context."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oncorigin
from oncorigin.engine.variants.consequences import CONSEQUENCES
from tests.support import vcf, write

MAF = "Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2"
PLACE = ["chromosome", "position", "alleles"]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        if isinstance(text, list):
            text = "".join(row.replace(" ", "\t") + "\n" for row in text)
        return oncorigin.ingest(write(tmp_path / "calls", text), **({"build": "GRCh37"} | options))

    return read


def column(cohort, name, table="snvs"):
    return cohort.tables[table].sort_by("position")[name].to_pylist()


def indels(cohort):
    return list(zip(*(column(cohort, name, "indels") for name in ("position", "ref", "alt")), strict=True))


@pytest.mark.parametrize(
    ("in_vcf", "in_maf", "stored"),
    [
        ("10 C CTG", "10 - TG", (10, "", "TG")),
        ("10 A AA", "10 - A", (10, "", "A")),
        ("10 cag c", "11 AG -", (11, "AG", "")),
        ("10 CTTT CTT", "11 T -", (11, "T", "")),
        ("10 CGGAAT CAAT", "11 GGAAT AAT", (11, "GG", "")),
        ("10 CGGA CT", "11 GGA T", (11, "GGA", "T")),
    ],
)
def test_an_indel_has_one_spelling(read, in_vcf, in_maf, stored):
    for cohort in (read(vcf([f"1 {in_vcf}"])), read([MAF, f"1 {in_maf}"])):
        assert indels(cohort) == [stored]
        assert (cohort.sizes.tolist(), cohort.tally()["used"]) == ([0], 1)


def test_each_record_with_indels_is_tallied_once(read):
    records = ["1 5 CT C,CTT,AT", "1 5 CT C", "MT 5 CT C", "1 9 C CT q10", "1 20 C <INS>", "1 30 C C[2:5["]
    cohort = read(vcf(records))
    assert (indels(cohort), cohort.sizes.tolist()) == ([(5, "", "T"), (6, "T", "")], [1])
    assert cohort.tally()["records"] == len(records)
    assert cohort.tally()["dropped"].items() >= {"other_contig": 1, "failed_filter": 1, "not_a_substitution": 2}.items()


def test_a_file_of_indels_does_not_cost_the_others_their_contexts(tmp_path):
    write(tmp_path / "snvs.vcf", vcf(["1 5 C T PASS TNC=ACG"]))
    write(tmp_path / "indels.vcf", vcf(["1 9 C CT"]))
    cohort = oncorigin.ingest(samples=write(tmp_path / "sheet.csv", "sample,path\nP,snvs.vcf\nP,indels.vcf\n"))
    assert (cohort.layout.channels, indels(cohort)) == (96, [(9, "", "T")])


def test_indels_and_flanks_are_lifted_on_either_strand(read, tmp_path):
    chain = write(
        tmp_path / "a.chain",
        "chain 9 1 249250621 + 0 100 1 248956422 + 1000 1110 1\n50 0 10\n50\n\n"
        "chain 9 1 249250621 + 200 300 2 242193529 - 242193029 242193129 2\n100\n",
    )
    rows = [
        "1 11 AG - .",
        "1 50 AG - .",
        "1 50 - T .",
        "1 150 - T .",
        "1 211 AG - .",
        "1 220 - TG .",
        "1 230 C T AGCTC",
    ]
    cohort = read([f"{MAF} context", *rows], chain=chain)
    assert indels(cohort) == [(480, "", "CA"), (489, "CT", ""), (1011, "AG", "")]
    assert cohort.tally()["dropped"] == {"not_lifted": 3}
    assert cohort.tables["snvs"] == read([f"{MAF} context", "2 471 G A GAGCT"], build="GRCh38").tables["snvs"]


def test_a_file_with_no_details_stores_none(read):
    cohort = read(vcf(["1 5 C T PASS DP=9 GT 0/1"], ["S"]))
    assert cohort.tables["snvs"].column_names == PLACE
    assert len(cohort.tables["indels"]) == 0


@pytest.mark.parametrize(
    ("alleles", "fields", "cell"),
    [
        ("C T", "GT:AD", "0/1:30,10"),
        ("C T", "GT:AD:AF:DP", "0/1:31,9:2.5e-01:40"),  # Mutect2
        ("C G,T", "GT:AD", "0/2:28,2,10"),
        ("C G,T", "GT:AF:DP", "0/2:0.05,0.25:40"),
        ("C T", "DP:FDP:AU:CU:GU:TU", "40:0:0,1:30,35:0,0:10,14"),  # Strelka
        ("C CT", "DP:DP2:TAR:TIR:TOR", "40:44:30,33:10,12:0,0"),
        ("C T", "GT:DP:RD:AD:FREQ", "0/1:40:30:10:25%"),  # VarScan
        ("C T", "GT:RD:AD", "0/1:30:10"),
        ("C T", "GT:RO:AO", "0/1:30:10"),  # FreeBayes
        ("C T", "GT:DP4", "0/1:14,16,4,6"),  # SomaticSniper
        ("C T", "GT:DP:AD:AF", "0/1:40:30,10:0.75,0.25"),  # RADIA
        ("C T", "GT:NR:NV", "0/1:40:10"),  # Platypus
        ("C T", "GT:DP:HSS:MAP_HF", "0|0|1:40:0,0,1:0.5,0.25,0.25"),  # Octopus
    ],
)
def test_each_callers_fields_give_fraction_and_depth(read, alleles, fields, cell):
    cohort = read(vcf([f"1 5 {alleles} PASS AF=0.5;DP=99;SOMATIC {fields} {cell}"], ["S"]))
    table = "indels" if alleles == "C CT" else "snvs"
    assert (column(cohort, "allele_fraction", table), column(cohort, "depth", table)) == ([0.25], [40])


def test_info_gives_reads_where_no_sample_does(read):
    cohort = read(vcf(["1 5 C T PASS DP=40;AF=0.25", "1 6 C T PASS t_alt_count=5;t_ref_count=5", "1 7 C T"]))
    np.testing.assert_equal(column(cohort, "allele_fraction"), [0.25, 0.5, np.nan])
    assert column(cohort, "depth") == [40, 10, 0]


def test_each_sample_of_a_cohort_vcf_has_its_own_reads(read):
    cohort = read(
        vcf(["1 5 C T . . GT:AD 0/1:3,1 0/1:4,4", "1 6 CT C . . GT:AD 0/0:9,0 0/1:0,7"], "ab"), all_samples=True
    )
    assert (column(cohort, "allele_fraction"), column(cohort, "depth", "indels")) == ([0.25, 0.5], [7])


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("VAF depth", ["0.25 40", "0.005 200"]),
        ("VAF depth", ["25 40", "0.5 200"]),
        ("VAF depth", ["25% 40", "0.5% 200"]),
        ("VAF depth", ["0,25 40", "0,005 200"]),
        ("AF DP", ["0.25 40", "0.005 200"]),
        ("AF t_alt_count t_ref_count", ["0.9 10 30", ". 1 199"]),
        ("t_depth t_alt_count", ["40 10", "200 1"]),
    ],
)
def test_a_tables_columns_give_fraction_and_depth(read, columns, cells):
    header = "chrom pos ref alt" if columns == "AF DP" else MAF  # a MAF's AF is that of the population
    cohort = read([f"{header} {columns}", f"1 5 C T {cells[0]}", f"1 6 C T {cells[1]}"])
    assert column(cohort, "allele_fraction") == pytest.approx([0.25, 0.005])
    assert column(cohort, "depth") == [40, 200]


def test_a_repeated_variant_keeps_its_worst_consequence(read):
    effects = ["intron_variant .", "stop_gained&splice_region_variant p.R5*", "Missense_Mutation p.R9W"]
    rows = [f"1 5 {alleles} {effect}" for alleles in ("C T", "C -") for effect in effects]
    cohort = read([f"{MAF} Consequence HGVSp_Short", *rows, "1 9 C T what NA"])
    assert [CONSEQUENCES[code] for code in column(cohort, "consequence")] == ["nonsense", "unknown"]
    assert column(cohort, "protein_change") == ["p.R5*", None]
    assert column(cohort, "protein_change", "indels") == ["p.R5*"]


@pytest.mark.parametrize("padding", ["", "x" * 5000])
def test_veps_annotation_of_a_vcf_gives_the_consequence(read, padding):
    header = '##INFO=<ID=CSQ,Number=.,Type=String,Description="From VEP. Format: Allele|Gene|Consequence|More">\n'
    info = (
        f"DB;CSQ=T|a|intron_variant|{padding},T|b|synonymous_variant&NMD_transcript_variant|,T|c|3_prime_UTR_variant|"
    )
    assert column(read(vcf([f"1 5 C T PASS {info}"], header=header)), "consequence") == [CONSEQUENCES.index("silent")]


@given(st.text("ACGTN", min_size=8, max_size=40), st.integers(1, 9))
def test_flanks_are_those_of_plain_slicing_wherever_lines_end(tmp_path_factory, sequence, width):
    folder, sequence = tmp_path_factory.mktemp("flanks"), sequence + "C"
    lines = [sequence[at : at + width] for at in range(0, len(sequence), width)]
    reference = write(folder / "a.fa", "\n".join([">1", *lines, ""]))
    sites = {at: f"NN{sequence}NN"[at - 1 : at + 4] for at in range(1, len(sequence) + 1) if sequence[at - 1] != "N"}
    rows = [f"1,{at},{five[2]},{'AC'[five[2] == 'A']},{five}" for at, five in sites.items()]
    calls = write(folder / "a.csv", "\n".join(["chrom,pos,ref,alt,context", *rows, ""]))
    outer = [16 if "N" in five else 4 * "ACGT".index(five[0]) + "ACGT".index(five[4]) for five in sites.values()]
    cohort = oncorigin.ingest(calls, reference=reference)
    assert cohort.tables["snvs"] == oncorigin.ingest(calls, build="GRCh37").tables["snvs"]
    assert column(cohort, "outer_context") == outer if min(outer) < 16 else cohort.tables["snvs"].column_names == PLACE
