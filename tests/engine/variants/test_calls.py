"""The counting rules, and the ways in which a file of calls can be wrong."""

import gzip

import pytest
from Bio import bgzf

import oncorigin
from oncorigin import InputError
from oncorigin.engine.io.files import LONGEST_LINE
from tests.support import counts_of, vcf, write


@pytest.fixture
def read(tmp_path):
    return lambda text, name="calls.vcf", **options: oncorigin.ingest(write(tmp_path / name, text), **options)


@pytest.mark.parametrize(
    ("record", "snvs", "reason"),
    [
        ("chr1 5 c t .", 1, None),
        ("NC_000001.10 5 C T", 1, None),
        ("23 5 C T", 1, None),
        ("1 5 C T,G", 2, None),
        ("1 5 C T,<NON_REF>", 1, None),
        ("1 5 CAG TAG", 1, None),
        ("1 5 CAG TAC", 2, None),
        ("1 5 C T LowQual", 0, "failed_filter"),
        ("1 5 C T PASS SS=1", 0, "not_somatic"),
        ("1 5 C T PASS STATUS=Germline", 0, "not_somatic"),
        ("1 5 C CT", 0, None),
        ("1 5 N T", 0, "not_a_substitution"),
        ("1 999999999 C <DEL>", 0, "not_a_substitution"),
        ("MT 5 C T", 0, "other_contig"),
    ],
)
def test_each_record_is_used_or_dropped_for_a_reason(read, record, snvs, reason):
    cohort = read(vcf([record]))
    assert cohort.sizes.tolist() == [snvs]
    assert cohort.tally()["dropped"] == ({reason: 1} if reason else {})
    assert cohort.tally()["records"] == 1


def test_the_genotype_chooses_among_several_alts(read):
    assert counts_of(read(vcf(["1 5 C T,G PASS . GT 0/2"], ["S"]))) == {"chr1.0": 1, "C>G": 1}


def test_a_split_base_takes_its_flanks_from_ref_and_the_context(read):
    cohort = read(vcf(["1 5 CC TT PASS TNC=ACC"]))
    assert counts_of(cohort) == {"chr1.0": 2, "A[C>T]C": 1}
    assert cohort.tally()["snvs_without_context"] == 1
    assert read(vcf(["1 5 CC TT"]), split_multi_base=False).tally()["dropped"] == {"multi_base": 1}


@pytest.mark.parametrize(
    ("names", "header", "tumour"),
    [
        (["NORMAL", "TUMOR"], "", "calls"),
        (["x_tumour", "x_normal"], "", "x_tumour"),
        (["a", "b"], "##tumor_sample=a\n", "a"),
        (["a", "b"], "", "b"),
    ],
)
def test_the_tumour_column_is_found(read, names, header, tumour):
    assert read(vcf(["1 5 C T PASS . GT 0/0 0/1"], names, header), build="GRCh37").samples == [tumour]


def test_a_cohort_vcf_needs_an_option_and_counts_carriers(read):
    text = vcf(["1 5 C T PASS . GT 1/1 0/1", "1 6 C T PASS . GT ./. 0|1", "1 7 C T PASS . GT 0/0 0/0"], ["007", "NA"])
    with pytest.raises(InputError, match=r"007, NA.*--tumour-column.*--all-samples"):
        read(text)
    cohort = read(text, all_samples=True)
    assert (cohort.samples, cohort.sizes.tolist()) == (["007", "NA"], [1, 2])
    assert read(text, tumour_column="NA").samples == ["NA"]


def test_a_maf_gives_alleles_labels_and_donors(read):
    header = "Chromosome Start_position Reference_Allele Tumor_Seq_Allele1 Tumor_Seq_Allele2 Tumor_Sample_Barcode"
    rows = [
        f"{header} ref_context Project_Code Donor_ID",
        "1 5 G A G s aatGcaa Skin D1",
        "1 5 G G A s aatGcaa Skin D1",
        "1 5 G G A t aatGcaa Lung D2",
    ]
    cohort = read("\n".join(rows).replace(" ", "\t") + "\n", "all.maf", build="GRCh37")
    assert counts_of(cohort, "s") == counts_of(cohort, "t") == {"chr1.0": 1, "G[C>T]A": 1}
    assert (list(cohort.labels), list(cohort.donors)) == (["Skin", "Lung"], ["D1", "D2"])
    assert cohort.tally()["dropped"] == {"duplicate": 1}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (vcf(["1 5 C T"], header=""), {}, "give --build"),
        (vcf(["1 5 C T"]), {"build": "GRCh38"}, "say GRCh37, but --build says GRCh38"),
        (vcf(["1 5 C T"], header="##reference=hg19\n##contig=<ID=1,length=248956422>\n"), {}, "contradicts itself"),
        (vcf(["3 198100000 C T"]), {}, "line 4: position 198,100,000 is past the end.*likely on GRCh38"),
        (vcf(["1 5 C T", "1 x C T"]), {}, "line 5"),
        (vcf(["1 5 C T", "1 6 C T"])[:-12], {}, "line 5: cut off"),
        ("", {}, "is empty"),
        ("a,b\n1,2\n", {}, "not a format"),
        ("chrom,pos,ref\n1,2,C\n", {}, "needs a column for alt"),
        (gzip.compress(vcf([f"1 {at} C T" for at in range(1, 999)]).encode())[:-30], {}, "cut off"),
    ],
)
def test_bad_files_are_named_and_nothing_is_written(read, tmp_path, text, options, message):
    with pytest.raises(InputError, match=f"calls.vcf.*{message}"):
        read(text, output=tmp_path / "cohort", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["calls.vcf"]


def test_a_line_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="longer than the limit"):
        read(vcf([]) + "A" * (LONGEST_LINE + 1))


def test_a_cut_at_a_block_boundary_is_noticed(read, tmp_path):
    with bgzf.BgzfWriter(tmp_path / "a.gz") as packed:
        packed.write(vcf(["1 5 C T"]))
    with pytest.raises(InputError, match="end marker"):
        read((tmp_path / "a.gz").read_bytes()[:-28])


def test_bad_files_can_be_skipped_and_are_listed(tmp_path):
    for name, record in (("a", "1 5 C T"), ("b", "1 x C T"), ("c", "1 5 C T")):
        write(tmp_path / f"{name}.vcf", vcf([record]))
    cohort = oncorigin.ingest(tmp_path, skip_bad_files=True)
    assert (cohort.samples, cohort.tally()["records"]) == (["a", "c"], 2)
    assert cohort.info()["skipped_files"][0]["file"].endswith("b.vcf")


def test_files_merge_only_when_the_sheet_says_so(tmp_path):
    files = [
        write(tmp_path / f"{at}.vcf", vcf(["1 5 C T . . GT 0/1", f"1 {at} C T . . GT 0/1"], ["S"])) for at in (7, 8)
    ]
    with pytest.raises(InputError, match="both hold a sample named 'S'"):
        oncorigin.ingest(files)
    cohort = oncorigin.ingest(samples=write(tmp_path / "sheet.csv", "sample,path\nP,7.vcf\nP,8.vcf\n"))
    assert (cohort.samples, cohort.sizes.tolist()) == (["P"], [3])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_long_annotations_and_many_blocks_change_nothing(read, line_end):
    def text(padding):
        info = ("SS=1;{}", "{};TNC=ACG", "SS=2;{};TNC=TCT;DB")
        records = (f"1 {at + 1} C T PASS {info[at % 3].format('CSQ=' + padding)}" for at in range(12_000))
        return vcf(records).replace("\n", line_end)

    for cohort in (read(text("x")), read(text("SS=1|" * 200))):
        assert counts_of(cohort) == {"chr1.0": 8000, "A[C>T]G": 4000, "T[C>T]T": 4000}


def test_one_tumour_of_a_merged_vcf_gets_only_its_own_records(read):
    records = ["1 5 C T PASS . GT 0/0 0/1 ./. ./.", "1 6 C T PASS . GT ./. ./. 0/0 0/1"]
    cohort = read(vcf(records, ["N1", "T1", "N2", "T2"], "##reference=hg19\n##tumor_sample=T1\n"))
    assert (cohort.samples, cohort.tally()["dropped"]) == (["T1"], {"not_carried": 1})


def test_mutect_call_stats_keep_tumours_apart_and_drop_rejects(read):
    text = "contig,position,ref_allele,alt_allele,normal_name,tumor_name,judgement\n"
    assert read(text + "1,5,C,T,N,T1,KEEP\n1,6,C,T,N,T2,REJECT\n", build="GRCh37").sizes.tolist() == [1, 0]


def test_a_stray_quotation_mark_swallows_no_rows(read, tmp_path):
    text = 'sample,chrom,pos,ref,alt,note\na,1,5,C,T,"odd\nb,1,6,C,T,\n'
    assert read(text, build="GRCh37").samples == ["a", "b"]
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        read(text, build="GRCh37", samples=write(tmp_path / "s.csv", 'sample,donor\na,"d1\nb,d2\n'))


def test_linked_folders_are_read_once(tmp_path):
    write(tmp_path / "elsewhere" / "b.vcf", vcf(["1 5 C T"]))
    folder = write(tmp_path / "calls" / "a.vcf", vcf([])).parent
    (folder / "more").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    assert oncorigin.ingest(folder).samples == ["a", "b"]
