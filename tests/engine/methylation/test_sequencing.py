import numpy as np
import pytest

import oncorigin
from oncorigin import InputError
from tests.support import DATA, needs_data, write

MANIFEST = "probe,chrom,pos\ncg00000001,1,100.0\ncg00000002,1,900\n"
# Each has 3 methylated reads of 4 at the first probe, and none with a call at the second.
DIALECTS = {
    "MethylDackel": 'track type="bedGraph"\nchr1 99 100 100 3 0\nchr1 100 101 0 0 1\n',
    "Bismark coverage": "chr1 100 100 100 3 0\nchr1 101 101 0 0 1\n",
    "Bismark cytosine report": "chr1 100 + 3 0 CG CGA\nchr1 101 - 0 1 CG CGT\nchr1 900 + 0 0 CG CGA\n",
    "methylKit": "chrBase chr base strand coverage freqC freqT\nchr1.100 chr1 100 F 4 75.00 25.00\n",
    "pb-CpG-tools": "##pb-cpg-tools-version=3\nchr1 99 100 75.0 Total 4 3 1 75.0\n",
    "modkit": "".join(
        f"chr1 99 100 {code},CG,0 4 . 99 100 255,0,0 4~{percent}~1~1~0~0~0~0~0\n"
        for code, percent in (("h", "25.00"), ("m", "50.00"), ("21839", "25.00"))
    ),
    "ENCODE RRBS": "chr1 99 100 K562_Rep1 4 + 99 100 255,0,0 4 75\n",
    "ENCODE gemBS": 'chr1 99 100 "ENCSR765JPC" 4 + 99 100 255,0,0 4 75 CG CG 32\n',
    "modbam2bed": "chr1 899 900 5mC 0 + 899 900 0,0,0 5 nan\nchr1 99 100 5mC 300 + 99 100 0,0,0 10 100.00\n"
    "chr1 100 101 5mC 1000 - 100 101 0,0,0 1 0.00\nchr1 900 901 5mC 0 - 900 901 0,0,0 2 -nan\n",
}


def ingest(tmp_path, calls, manifest=MANIFEST, **options):
    file = write(tmp_path / "s.bed", calls.replace(" ", "\t").replace("~", " "))
    return oncorigin.ingest(file, manifest=manifest and write(tmp_path / "m.csv", manifest), **options)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_read_at_the_probes(tmp_path, dialect):
    with pytest.raises(InputError, match="--manifest"):
        ingest(tmp_path, DIALECTS[dialect], None)
    np.testing.assert_array_equal(ingest(tmp_path, DIALECTS[dialect]).betas, [[0.75, np.nan]])


@pytest.mark.parametrize(
    ("calls", "manifest", "build"),
    [
        ("chr1 100 100 100 3 0\n", "probe,chrom_hg19,pos_hg19\ncg00000001,1,100\n", "GRCh38"),
        ("chr1 100 100 100 3 0\n", "Name,Genome_Build,Chr,MapInfo\ncg00000001,36,1,100\n", "GRCh37"),
        ("chr1 100 100 100 3 0\n", MANIFEST + "cg00000003,1,249000000\n", "GRCh38"),
        ("track db=hg38\nchr1 100 100 100 3 0\n", "probe,chrom_hg19,pos_hg19\ncg00000001,1,100\n", None),
        ("chr1 100 100 100 3 0\nchr17 83000000 83000000 0 0 1\n", "probe,chr_hg19,pos_hg19\ncg00000001,1,100\n", None),
    ],
)
def test_a_manifest_that_shows_another_build_is_refused(tmp_path, calls, manifest, build):
    with pytest.raises(InputError, match="build"):
        ingest(tmp_path, calls, manifest, build=build)


def test_chance_hits_do_not_pass_for_the_right_build(tmp_path):
    rng = np.random.default_rng(0)
    sites = np.cumsum(rng.integers(2, 100, 5000))
    calls = "".join(f"chr1 {site} {site} 50 2 2\n" for site in sites)

    def manifest(positions):
        return "probe,chrom,pos\n" + "".join(f"cg{at:08},1,{site}\n" for at, site in enumerate(positions))

    assert ingest(tmp_path, calls, manifest(sites[::20])).sizes.tolist() == [250]
    with pytest.raises(InputError, match=r"only \d+ of the .* same build"):
        ingest(tmp_path, calls, manifest(sites[::20] + 10_000))


@needs_data
def test_real_calls_fit_their_own_build_only():
    folder = DATA / "methylation"
    calls = folder / "formats" / "bedmethyl_modkit_lung_tumour_chr20_hg38.bed.gz"
    assert oncorigin.ingest(calls, manifest=folder / "probes.tsv", build="GRCh38").sizes[0] > 5
    with pytest.raises(InputError, match="same build"):
        oncorigin.ingest(calls, manifest=folder / "probes.tsv", build="GRCh37")
