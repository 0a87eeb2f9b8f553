"""Whose call is it? Tables never pool patients, lose one or invent one."""

import pytest

import oncorigin
from oncorigin import InputError
from tests.support import write

PLACES = ["1|500|C|T", "7|900|C|T", "2|700|C|T", "9|100|C|T", "3|300|C|T", "X|200|C|T"]
ANNOVAR = "Chr|Start|End|Ref|Alt|Func.refGene|ExonicFunc.refGene|AF"


@pytest.fixture
def read(tmp_path):
    def read(rows, name="x.txt", **options):
        text = "".join(row.replace("|", "\t") + "\n" for row in rows)
        return oncorigin.ingest(write(tmp_path / name, text), **({"build": "GRCh37"} | options))

    return read


def sizes(cohort):
    return dict(zip(cohort.samples, cohort.sizes.tolist(), strict=True))


def with_column(heading, cells):
    return [
        f"{heading}|chrom|pos|ref|alt",
        *(f"{cell}|{place}" for cell, place in zip(cells.split(","), PLACES, strict=True)),
    ]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Lab code", "A1,A1,B7,B7,B7,C2"),
        ("Name", "Smith,Jones,Smith,Jones,Jones,Smith"),
        ("Study no.", "1,1,2,2,3,3"),
        ("x", "1041,2210,1041,2210,1041,2210"),
        ("Region", "R1,R1,R2,R2,R3,R3"),
        ("ID", "P1,P2,P3,P4,P5,P6"),
        ("Cell line", "HeLa,MCF7,A549,K562,Raji,HAP1"),
        ("Biopsy", "B1,,,B2,,"),
        ("", "s1,s1,s1,s1,s1,s2"),
    ],
)
def test_a_column_that_could_name_samples_is_never_pooled(read, heading, cells):
    with pytest.raises(InputError, match=f"these could: '{heading or 'column 1'}'.*--sample-column"):
        read(with_column(heading, cells))
    assert sizes(read(with_column(heading, cells), sample_column="none")) == {"x": 6}


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Gene", "TP53,KRAS,TP53,APC,AR,ALK"),
        ("Locus", "TP53,KRAS,PTEN,APC,AR,ALK"),
        ("ID", "rs1,rs22,.,COSV9,.,rs7"),
        ("Kind", "missense,nonsense,missense,silent,missense,silent"),
        ("Interpretation", "benign,pathogenic,benign,benign,VUS,VUS"),
        ("Caller", "Mutect2,Strelka2,Mutect2,Strelka2,Mutect2,Mutect2"),
        ("tumor_cellularity", "0.1,0.2,0.1,0.4,0.5,0.1"),
        ("", "0,1,2,3,4,5"),
        ("Lab code", "A1,A1,A1,A1,A1,A1"),
    ],
)
def test_one_tumours_annotations_are_not_taken_for_samples(read, heading, cells):
    assert sizes(read(with_column(heading, cells))) == {"x": 6}


def test_a_second_patient_far_down_a_large_table_is_seen(read):
    rows = [f"A1|{at % 22 + 1}|{at + 1}|C|T|{'.' * 100}" for at in range(50_000)]
    with pytest.raises(InputError, match=r"'who' \(A1, B2\)"):
        read(["who|chrom|pos|ref|alt|note", *rows[:45_000], "B2|1|7|C|T|.", *rows[45_000:]])


def test_a_column_of_genotypes_decides_and_several_are_refused(read):
    assert sizes(read(with_column("S.GT", "0/1,0/0,1/1,./.,0/1,0/1"))) == {"x": 4}
    with pytest.raises(InputError, match=r"each of several samples \(a.GT, b.GT\)"):
        read(["chrom|pos|ref|alt|a.GT|b.GT", "1|5|C|T|C/T|C/C"])


def test_a_column_of_fractions_for_each_sample_is_refused(read):
    with pytest.raises(InputError, match=r"each of several samples \(P1_VAF, P2_VAF\)"):
        read(["chrom|pos|ref|alt|P1_VAF|P2_VAF", "1|5|C|T|0.3|0", "1|6|C|T||0.2"])


@pytest.mark.parametrize(("heading", "cells"), [("depth_tumor", "31,40,31,52,9,9"), ("Tumour", "0.1,0.2,0.1,0.5,1,1")])
def test_a_tumours_measures_do_not_become_samples(read, heading, cells):
    assert sizes(read(with_column(heading, cells))) == {"x": 6}


def test_a_vcf_that_was_saved_as_a_table_keeps_its_samples(read):
    rows = [
        "CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT|TUMOR|other",
        "1|5|.|C|T|.|PASS|.|GT|0/1|0/1",
        "1|6|.|C|T|.|PASS|.|GT|0/0|0/1",
    ]
    assert sizes(read(rows, all_samples=True)) == {"TUMOR": 1, "other": 2}


def test_annovar_gives_the_records_reads_and_its_own_consequence(read):
    rows = [
        f"{ANNOVAR}|Otherinfo",
        "1|5|5|C|T|exonic|stopgain|0.9|0.25|.|40|1|5|.|C|T|.|PASS|DP=9|GT:AD|0/0:9,0|0/1:30,10",
        "1|6|6|C|T|splicing|.|0.9|0.25|.|40|1|6|.|C|T|.|Tier2|DP=9|GT:AD|0/0:9,0|0/1:5,5",
        "1|7|7|C|T|exonic|stopgain|0.9|0.25|.|40|1|7|.|C|T|.|PASS|SS=1|GT:AD|0/1:9,9|0/1:30,10",
    ]
    variants = read(rows, "x.hg38_multianno.txt", build=None).variants()
    assert variants.select("allele_fraction", "consequence").rows() == [(0.25, "nonsense"), (0.5, "splice_site")]
    with pytest.raises(InputError, match="a mouse build"):
        read(rows, "x.mm10_multianno.txt")


def test_annovars_filter_is_honoured_without_the_rest_of_its_record(read):
    rows = [f"{ANNOVAR}|Otherinfo10", "1|5|5|C|T|exonic|.|.|PASS", "1|6|6|C|T|exonic|.|.|germline"]
    assert sizes(read(rows)) == {"x": 1}


def test_annovar_tables_that_were_joined_keep_their_samples(read):
    rows = [
        f"1|{at}|{at}|C|T|exonic|.|.|1|{at}|.|C|T|.|PASS|.|GT|{gt}|{name}"
        for at, gt, name in [(5, "0/1", "a1"), (6, "0/0", "a1"), (7, "1/1", "a2")]
    ]
    header = ANNOVAR + "".join(f"|Otherinfo{at}" for at in range(1, 11))
    assert sizes(read([f"{header}|Sample", *rows])) == {"a1": 1, "a2": 1}
    columns = sorted(zip(*(row.split("|") for row in [f"{header}|Sample", *rows]), strict=True))  # as pandas sorts them
    assert sizes(read(["|".join(row) for row in zip(*columns, strict=True)])) == {"a1": 1, "a2": 1}
    with pytest.raises(InputError, match="these could: 'Otherinfo11'"):
        read([f"{header}|Otherinfo11", *rows])


def test_vep_keeps_individuals_apart_and_needs_ref(read):
    header = "#Uploaded_variation|Location|Allele|Extra"
    rows = [
        f"1_5_C/T|1:5|T|IND={name};ZYG={zygosity}" for name, zygosity in [("a", "HET"), ("b", "HOM"), ("c", "HOMREF")]
    ]
    assert sizes(read([header, *rows])) == {"a": 1, "b": 1, "c": 0}
    with pytest.raises(InputError, match="line 3: does not give REF; run VEP with --show_ref_allele"):
        read([header, "1_5_C/T|1:5|T|-", "rs7|1:6|T|-"])


def test_a_tso500_sample_with_no_variants_is_kept(read):
    header = "Gene|Chromosome|Genomic Position|Reference Call|Alternative Call"
    assert sizes(read(["DNA Sample ID|M-1||", "[Small Variants]||", header, "NA||", "||", "[Fusions]", "a|b"])) == {
        "M-1": 0
    }


def test_varscans_table_of_several_samples_is_refused(read):
    header = "Chrom|Position|Ref|Var|Cons:Cov:Reads1:Reads2:Freq:P-value|SamplesRef|SamplesHet|SamplesHom|SamplesNC"
    assert sizes(read([header, "1|5|C|T|Y:9:5:4:44%:0.1|0|1|0|0"])) == {"x": 1}
    with pytest.raises(InputError, match="pools several samples"):
        read([header, "1|5|C|T|Y:9:5:4:44%:0.1|1|1|0|0"])


def test_cosmic_samples_that_share_a_name_are_not_pooled(read):
    rows = [
        "Sample name|ID_sample|GRCh|Mutation genome position|HGVSG",
        "P1|11|37|1:5-5|1:g.5C>T",
        "P1|12|37|1:9-9|1:g.9C>A",
        "P1|12|37||",
    ]
    with pytest.raises(InputError, match="sample P1 has sample_id '11' and also '12'"):
        read(rows)
    assert sizes(read(rows, sample_column="ID_sample")) == {"11": 1, "12": 1}


def test_funcotators_copy_of_a_long_vcf_header_is_passed_over(read):
    comments = ["#version 2.4", *(f"## contig=<ID=chrUn_{at},length=2000,assembly=GRCh38>" for at in range(3400))]
    header = "Chromosome|Start_Position|Reference_Allele|Tumor_Seq_Allele2|Tumor_Sample_Barcode|who"
    assert sizes(read([*comments, header, "1|5|C|T|__UNKNOWN__|", "1|6|C|T|__UNKNOWN__|"], build="GRCh38")) == {"x": 2}
    with pytest.raises(InputError, match="line 3403: the position"):
        read([*comments, header, "1|x|C|T|a|"])


def test_funcotators_unknown_is_no_name(read):
    header = "Tumor_Sample_Barcode|Chromosome|Start_Position|Reference_Allele|Tumor_Seq_Allele2|sample"
    assert sizes(read([header, "__UNKNOWN__|1|5|C|T|a", "__UNKNOWN__|1|5|C|T|b"])) == {"a": 1, "b": 1}
    with pytest.raises(InputError, match="line 3: the sample has no name"):
        read([header, "a|1|5|C|T|", "__UNKNOWN__|1|5|C|T|"])
    with pytest.raises(InputError, match="line 102: names a sample, and the rows above"):
        read([header, *["__UNKNOWN__|1|5|C|T|"] * 100, "a|1|5|C|T|"])
