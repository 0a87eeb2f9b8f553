"""One set of calls, written in every supported format, gives one cohort."""

import gzip
from typing import NamedTuple

import cyvcf2
import polars as pl
import pyarrow.feather
from hypothesis import given, settings
from hypothesis import strategies as st

import oncorigin
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES
from tests.support import stacked, vcf, write

CONTIGS = "".join(
    f"##contig=<ID={name},length={size}>\n" for name, size in zip(CHROMOSOMES, BUILDS["GRCh37"].lengths, strict=True)
)


class Call(NamedTuple):
    """As a VCF spells it."""

    on: str
    at: int
    ref: str
    alt: str

    @property
    def trimmed(self):
        """Start, end, REF and ALT, as a MAF spells them."""
        if len(self.ref) == len(self.alt):
            return self.at, self.at, self.ref, self.alt
        if len(self.ref) == 1:
            return self.at, self.at + 1, "-", self.alt[1:]
        return self.at + 1, self.at + len(self.ref) - 1, self.ref[1:], "-"

    @property
    def annovar(self):
        start, end, ref, alt = self.trimmed
        return self.on, start, start if ref == "-" else end, ref, alt

    @property
    def varscan(self):
        change = f"+{self.alt[1:]}" if len(self.alt) > 1 else f"-{self.ref[1:]}" if len(self.ref) > 1 else self.alt
        return self.on, self.at, self.ref[0], change


@st.composite
def calls(draw):
    (ref, alt, *_), more = draw(st.permutations("ACGT")), draw(st.text("ACGT", min_size=1, max_size=4))
    alleles = draw(st.sampled_from([(ref, alt), (ref, alt), (ref, ref + more), (ref + more, ref)]))
    return Call(draw(st.sampled_from(CHROMOSOMES)), draw(st.integers(1, 48_000_000)), *alleles)


def lines(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split("|")] * bool(header) + list(rows))


def vcf_files(folder, calls):
    plain = write(folder / "S.vcf", vcf([" ".join(map(str, call)) for call in calls], header=CONTIGS))
    yield plain
    reader = cyvcf2.VCF(plain)
    writer = cyvcf2.Writer(str(folder / "S.bcf"), reader, "wb")
    for record in reader:
        writer.write_record(record)
    writer.close()
    yield folder / "S.bcf"
    paired = [f"chr{on} {at} {ref.lower()} {alt.lower()} . . GT 0/1 0/0" for on, at, ref, alt in calls]
    yield write(folder / "S.vcf.gz", gzip.compress(vcf(paired, ["TUMOR", "NORMAL"]).encode()))


def texts(calls):
    """Each format's name for a person, and its text."""
    maf = "Tumor_Sample_Barcode|Chromosome|Start_Position|End_Position|Reference_Allele|Tumor_Seq_Allele2"
    trimmed = [("S", call.on, *call.trimmed) for call in calls]
    yield "MAF", "#version 2.4\n" + lines(maf, trimmed)
    icgc = "icgc_sample_id|chromosome|chromosome_start|chromosome_end|reference_genome_allele|mutated_to_allele"
    yield "ICGC", lines(icgc, trimmed * 2)
    yield "SigProfiler", lines("", (("P", "S", ".", "GRCh37", "SNP", *row[1:], "SOMATIC") for row in trimmed))
    yield "SigProfiler", lines("", ((on, at, "S", ref, alt) for on, at, ref, alt in calls))
    yield "ANNOVAR", lines("", (call.annovar for call in calls))
    annovar = "Chr|Start|End|Ref|Alt|Func.refGene"
    yield "ANNOVAR", lines(annovar, ((*call.annovar, "exonic") for call in calls))
    records = [
        (*call.annovar, "exonic", 0.5, ".", 9, *call[:2], ".", *call[2:], ".", "PASS", ".", "GT", "0/0", "0/1")
        for call in calls
    ]
    yield "ANNOVAR", lines(f"{annovar}|Otherinfo", records)
    yield "ANNOVAR", lines(annovar + "".join(f"|Otherinfo{at}" for at in range(1, 15)), records)
    vep = "#Uploaded_variation|Location|Allele|Extra"
    places = [(f"{on}:{start}-{end}", ref, alt) for _, on, start, end, ref, alt in trimmed]
    yield "VEP", lines(vep, ((f"1_1_{ref}/{alt}", place, alt, "-") for place, ref, alt in places * 2))
    yield "VEP", lines(vep, (("rs1", place, alt, f"REF_ALLELE={ref};IND=S") for place, ref, alt in places))
    named = (("_".join(map(str, call)), place, alt, "-") for call, (place, _, alt) in zip(calls, places, strict=True))
    yield "VEP", lines(vep, named)
    small = lines("Chromosome|Genomic Position|Reference Call|Alternative Call", calls)
    yield "TSO500", f"[Analysis Details]\nDNA Sample ID\tS\n\n[Small Variants]\n{small}\n[Fusions]\nNA\n"
    varscan = "chrom|position|ref|var|tumor_reads2|somatic_status"
    yield "VarScan", lines(varscan, ((*call.varscan, 9, "Somatic") for call in calls))
    blank = [[cell if cell != "-" else "" for cell in row] for row in trimmed]
    yield "COSMIC", lines("SAMPLE_NAME|CHROMOSOME|GENOME_START|GENOME_STOP|GENOMIC_WT_ALLELE|GENOMIC_MUT_ALLELE", blank)
    older = ((name, f"{on}:{start}-{end}", ref, alt) for name, on, start, end, ref, alt in blank)
    yield "COSMIC", lines("Sample name|Mutation genome position|GENOMIC_WT_ALLELE|GENOMIC_MUT_ALLELE", older)
    yield "DepMap", lines("ModelID|Chrom|Pos|Ref|Alt", (("S", *call) for call in calls)).replace("\t", ",")


def other_inputs(folder, calls):
    frame = pl.DataFrame(calls, ["chrom", "pos", "ref", "alt"], orient="row")
    frame.write_parquet(folder / "S.parquet")
    pyarrow.feather.write_feather(frame.to_arrow(), folder / "S.arrow")
    yield from (folder / "S.parquet", folder / "S.arrow", frame.with_columns(sample=pl.lit("S")))
    write(folder / "study" / "data_clinical_sample.txt", "PATIENT_ID\tSAMPLE_ID\nP\tS\n")
    yield write(folder / "study" / "data_mutations.txt", next(texts(calls))[1]).parent


@settings(max_examples=12)
@given(st.lists(calls(), min_size=1, max_size=30), st.randoms())
def test_every_format_and_order_gives_the_same_variants_and_draws(tmp_path_factory, calls, random):
    folder, columns = tmp_path_factory.mktemp("calls"), ["sample", "chrom", "pos", "ref", "alt"]
    first = oncorigin.ingest(next(vcf_files(folder, calls)))
    expected = {("S", call.on, call.trimmed[0], *call.trimmed[2:]) for call in calls}
    assert sorted(first.variants().select(columns).rows()) == sorted(expected)
    random.shuffle(calls)
    cohorts = [
        oncorigin.ingest(one, build="GRCh37") for one in (*vcf_files(folder, calls), *other_inputs(folder, calls))
    ]
    for name, text in texts(calls):
        cohorts.append(oncorigin.ingest(write(folder / "S.txt", text), build="GRCh37"))
        assert cohorts[-1].notes["formats"] == {name: 1}
    for cohort in cohorts:
        assert cohort.variants().select(columns).equals(first.variants().select(columns)), cohort.notes
        assert (stacked(cohort.augment(0.5, 2)) == stacked(first.augment(0.5, 2))).all()
