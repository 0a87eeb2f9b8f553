"""Who carries a call, and whether it is somatic, by each caller's own rules."""

import re

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oncorigin
from oncorigin import InputError
from oncorigin.engine.variants.callers import CALLERS
from oncorigin.engine.variants.consequences import CONSEQUENCES, TERMS
from oncorigin.engine.variants.germline import is_germline
from oncorigin.engine.variants.readers.text import numbers_of, word_hash
from tests.support import ROOT, random_calls, vcf, write

MUTECT2 = "##source=Mutect2\n"
STRELKA = "DP:AU:CU:GU:TU"


@pytest.fixture
def sizes(tmp_path):
    def sizes(records, samples=(), header="", **options):
        cohort = oncorigin.ingest(write(tmp_path / "x.vcf", vcf(records, samples, header)), build="GRCh37", **options)
        return dict(zip(cohort.samples, cohort.sizes.tolist(), strict=True))

    return sizes


def test_the_docs_print_the_table_of_callers():
    def row(caller):
        lists = (
            ", ".join(f"`{word}`" for word in text.split())
            for text in (caller.passes, caller.somatic, caller.not_somatic)
        )
        return [caller.name, *lists, "reads in `AD`" * caller.by_reads, caller.next_step]

    text = (ROOT / "docs" / "inputs.md").read_text()
    table = re.search(r"\| caller \|.*?\n\| ---.*?\n(.*?)\n\n", text, re.DOTALL)[1]
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()] == list(map(row, CALLERS))


@pytest.mark.parametrize(
    "entry", sorted({entry for one in CALLERS for entry in one.not_somatic.split() if "=" in entry})
)
def test_a_status_rules_a_record_out_in_any_file(sizes, entry):
    key = entry.partition("=")[0]
    records = [f"1 5 C T PASS DP=3;{entry}", f"1 6 C T PASS {key}=Somatic", f"1 7 C T PASS X{entry};{key}"]
    assert sizes(records, header="##INFO=<ID=DP>\n") == {"x": 2}


def test_a_flag_rules_a_record_out_only_in_its_callers_files(sizes):
    records = [f"1 {at} C T PASS {flag}" for at, flag in enumerate(["TUMOR", "SOMATIC", ".", "NORMAL", "SHARED"], 1)]
    assert sizes(records, header="##source=Lancet_v2.8\n") == {"x": 3}
    assert sizes(records, header='##octopus=<version=0.7.4,command="octopus">\n') == {"x": 1}
    assert sizes(records, header="##INFO=<ID=DP>\n") == {"x": 5}


def test_octopus_counts_only_the_somatic_haplotype(sizes):
    header = '##octopus=<version=0.7.4,command="octopus -N b -I x.bam">\n'
    assert sizes(["1 5 C T,G PASS SOMATIC GT:HSS 0|1|2:0,0,1 0|1:0,0"], "ab", header) == {"a": 1}


@pytest.mark.parametrize("samples", [["S"], ["NORMAL", "TUMOR"]])
def test_a_sample_counts_only_what_its_genotype_carries(sizes, samples):
    genotypes = ["0/1", "1|1", "./1", "1", "0/0", "./.", "0|0", ".", "0", "0/."]
    records = [f"1 {at} C T . . GT {'0/0 ' * (len(samples) - 1)}{one}" for at, one in enumerate(genotypes, 1)]
    assert list(sizes(records, samples).values()) == [4]


def test_mutect2s_tumours_get_only_the_alleles_that_they_have_reads_of(sizes):
    records = [
        "1 5 C T,G PASS . GT:AD 0/0:9,0,0 0/1/2:9,4,0 0/1/2:9,3,3",
        "1 6 C T PASS . GT:AD 0/0:9,0 0/1:9,0 0/1:9,2",
    ]
    header = f"{MUTECT2}##normal_sample=n\n##tumor_sample=a\n##tumor_sample=b\n"
    assert sizes(records, "nab", header, all_samples=True) == {"a": 1, "b": 3}
    assert sizes(records, "nab", header, tumour_column="a") == {"a": 1}
    with pytest.raises(InputError, match="--all-samples"):
        sizes(records, "nab", header)


def test_without_genotypes_the_reads_decide(sizes):
    with_t, without, blank = "9:0,0:5,5:0,0:4,4", "9:0,0:9,9:0,0:0,0", ".:.:.:.:."
    records = [f"1 5 C T . . {STRELKA} {with_t} {without}", f"1 6 C T . . {STRELKA} {with_t} {blank}"]
    assert sizes([*records, f"1 7 C T . . {STRELKA} {blank} {with_t}"], "ab", all_samples=True) == {"a": 2, "b": 1}
    assert sizes([f"1 {at} C T . . {STRELKA} {cell}" for at, cell in enumerate([with_t, without, blank], 1)], "a") == {
        "a": 1
    }


def test_filters_choose_the_values_to_keep(sizes):
    records = [
        f"1 {at} C T {value}" for at, value in enumerate(["PASS", ".", "wga", "wga;oxog", "oxog,wga", "Tier1"], 1)
    ]
    assert sizes(records) == {"x": 2}
    assert sizes(records, filters="PASS,WGA") == {"x": 3}
    assert sizes(records, filters=["pass", "wga", "oxog"]) == {"x": 5}
    assert sizes(records, header="##MuSE_version=2\n") == {"x": 3}
    assert sizes(records, header="##MuSE_version=2\n", filters="PASS") == {"x": 2}


def test_mutect2_calls_that_no_filter_has_seen_are_refused(sizes):
    raw = ["1 5 C T . TLOD=4", "1 6 C T . TLOD=9"]
    for header in (MUTECT2, ""):
        with pytest.raises(InputError, match="run FilterMutectCalls"):
            sizes(raw, header=header)
    assert sizes(raw, header=MUTECT2, filters="PASS") == {"x": 2}
    assert sizes(raw, header=f"{MUTECT2}##source=FilterMutectCalls\n") == {"x": 2}
    assert sizes(["1 5 C T PASS TLOD=9"], header=MUTECT2) == {"x": 1}


@pytest.mark.parametrize(
    "header",
    [
        "##reference=chm13v2.0.fa\n",
        "##reference=file:///genomes/hs1.fa\n##contig=<ID=chrY,length=57227415>\n",
        "##reference=GRCh37\n##contig=<ID=chr1,length=195471971>\n##contig=<ID=chr2,length=182113224>\n",
        "##contig=<ID=NC_060925.1,length=248387328>\n",
        '##contig=<ID=1,species="Mus musculus">\n',
    ],
)
def test_a_foreign_genome_is_never_taken_for_the_build_that_is_given(sizes, header):
    with pytest.raises(InputError, match="not GRCh37 or GRCh38"):
        sizes(["1 5 C T"], header=header)


def test_lengths_outweigh_a_foreign_name_in_a_path(sizes):
    assert sizes(["1 5 C T"], header="##reference=/mm10/old/a.fa\n##contig=<ID=1,length=249250621>\n") == {"x": 1}


def test_a_germline_exome_is_told_from_tumours_of_its_size():
    rng, size = np.random.default_rng(0), 6000
    shares = {"germline": [0.5, 0.5, 0.5, 1, 1], "pure": [0.5], "impure": [0.15, 0.3, 0.6], "line": [1 / 3, 2 / 3, 1]}
    fractions = np.concatenate([rng.binomial(40, rng.choice(own, size)) / 40 for own in shares.values()])
    calls = random_calls(dict.fromkeys(shares, size))
    cohort = oncorigin.ingest(calls.append_column("vaf", pa.array(fractions)), build="GRCh37")
    assert np.array(cohort.samples)[is_germline(cohort.variant_table)].tolist() == ["germline"]


@given(
    st.lists(st.floats(1e-30, 1e9) | st.integers(0, 10**7), min_size=1), st.sampled_from(["{}", "{:.3e}", " {:.4f} "])
)
def test_numbers_are_read_as_python_reads_them(numbers, spelling):
    cells = [spelling.format(number) for number in numbers]
    read = numbers_of(pa.array([*cells, "", ".", "NA", "1.2.3", "-1", "1e5x"]), np.arange(len(cells) + 6))
    assert read[:-6] == pytest.approx(list(map(float, cells)), rel=1e-6)
    assert np.isnan(read[-6:]).all()


def test_the_kernels_hashes_tell_every_term_as_its_dictionary_does(tmp_path):
    assert len(set(map(word_hash, TERMS))) == len(TERMS)
    records = [f"1 {at} C T . Variant_Classification={term.upper()}" for at, term in enumerate(TERMS, 1)]
    variants = oncorigin.ingest(write(tmp_path / "x.vcf", vcf(records))).variants().sort("pos")
    assert variants["consequence"].to_list() == [CONSEQUENCES[code] for code in TERMS.values()]
