import html
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import oncorigin
from oncorigin import Model
from oncorigin.engine.features.blocks.coding import Coding
from oncorigin.engine.features.blocks.hotspots import Hotspots
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.models.explain.tissues import attribute_tissues
from oncorigin.models.explain.variants import GeneVariants
from oncorigin.models.inference.ready import ready_names
from oncorigin.models.modalities import MODALITIES
from oncorigin.reports.patient.answer import Answer, Candidate
from oncorigin.reports.patient.charts import charts_of
from oncorigin.reports.patient.evidence import IN_GENE, THIS_CHANGE, Evidence, Figure, Finding, Witness
from oncorigin.reports.patient.pages import page_names, templates
from oncorigin.reports.patient.words import Names
from tests.support import ROOT, calls, exome_calls, write

EXAMPLE = ROOT / "examples" / "simulated_exome.vcf"


def text_of(page):
    body = page.read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_page_gives_the_answer_in_words_with_its_sources(tmp_path):
    oncorigin.predict("auto", EXAMPLE, report=tmp_path, sex="F")
    (page,) = tmp_path.glob("*.html")
    text = text_of(page)
    assert "Melanoma of the skin" in text
    assert "SKCM" not in text
    assert re.search(r"What speaks for and against .* Pattern of base changes \+\d", text)
    for fact in (EXAMPLE.name, "GRCh37", "exome, told from where", "female", oncorigin.__version__, "95% interval"):
        assert fact in text
    assert not re.search(r"<script|<link|<img|https?:|url\(", page.read_text("utf-8"))


@pytest.mark.parametrize("name", ready_names())
def test_no_ready_model_shows_a_code(name):
    model = Model.load(name)
    words = [Names(model)(code) for code in (*model.types, *model.answer_tissues)]
    assert not [text for text in words if re.search(r"[A-Z]{2}|^\w+-[A-Z]", text)]


def test_a_users_own_short_label_is_not_reinterpreted(model):
    own = Model({**model.details, "types": ["ACC", *model.types[1:]]}, model.tables)
    assert Names(own).within("ACC fits best") == "ACC fits best"


def test_the_track_record_is_that_of_the_called_tissue(model, cohort, tmp_path):
    record = {"patients": "90 others", "outside": True, "samples": 90, "uncalled": {}}
    record["calls"] = {"sim-colon": [18, 20], "sim-skin": [30, 30]}
    tested = Model({**model.details, "track_record": record}, model.tables)
    for folder, own in (("tested", tested), ("untested", model)):
        oncorigin.predict(own, cohort.subset(["SIM0002"]), report=tmp_path / folder)
    text = text_of(tmp_path / "tested" / "SIM0002.html")
    assert "A call of sim-colon was right 18 of 20 times: 90% (95% interval 70% to 97%)" in text
    assert "48 of 50 times" in text
    assert "no figure from outside" not in text
    assert "There is no figure from outside patients" in text_of(tmp_path / "untested" / "SIM0002.html")


def test_the_weights_add_up_to_the_change_in_the_tissues_probability(model, cohort):
    merged = Model({**model.details, "tissues": ["both", "both", *model.tissues[2:]]}, model.tables)
    some = cohort.subset(range(4))
    matched, expected = merged.matched(some), oncorigin.predict(merged, some).probabilities[:, :2].sum(axis=1)
    first, *others = attribute_tissues(merged, matched, [None, "both", "both", "both"], None, None)
    assert first is None
    for found in others:
        assert found.probability == pytest.approx(expected[found.sample], abs=1e-3)
        shown = sum(finding.weight for finding in Witness(merged, matched).evidence(found).findings)
        assert shown == pytest.approx(found.probability - found.baseline_probability, abs=0.04)


def test_a_columns_weight_is_shared_among_its_variants_which_are_named():
    known = calls("sample chrom pos ref alt protein_change", "a 12 25398284 C T p.G12D", "b 12 25398284 C T p.G12D")
    blocks = [Coding(["KRAS", "APC"]), Hotspots.learn(known, np.arange(2), least_donors=2)]
    cohort = calls(
        "first 5 112175000 A -",
        "s 12 25398284 C T",
        "s 12 25380275 T G",
        "s 5 112175639 CT -",
        "s 2 25457242 C T",
    ).with_blocks(blocks)
    weights = {"KRAS substitution": 0.2, "APC frameshift": -0.3, "KRAS G12D": 0.4}
    variants = GeneVariants(cohort)
    shares = variants.shares(1, cohort.features([1])[0], np.array([weights.get(n, 0) for n in cohort.feature_names]))
    found = {variants.describe(row).name: shares.share[shares.variant == row].sum() for row in set(shares.variant)}
    assert found == pytest.approx({"KRAS G12D": 0.5, "KRAS 12:25380275 T>G": 0.1, "APC 5:112175639 del CT": -0.3})
    assert [variant.name for variant in variants.from_blood(1)] == ["DNMT3A 2:25457242 C>T"]
    assert not list(variants.from_blood(0))


def test_several_samples_get_an_index_and_names_stay_text(tmp_path):
    name = '../<script>alert("x")</script> $a^b$'
    oncorigin.predict("exome", exome_calls({name: 20, "index": 20}), build="GRCh37", report=tmp_path / "pages")
    assert os.listdir(tmp_path) == ["pages"]
    pages = {page.name: page.read_text("utf-8") for page in (tmp_path / "pages").glob("*.html")}
    links = {link.replace("%2B", "+") for link in re.findall(r'href="(.*?)"', pages["index.html"])}
    assert len(links) == 2
    assert links == pages.keys() - {"index.html"}
    assert not any("<script" in text for text in pages.values())
    assert sum("&lt;script&gt;" in text for text in pages.values()) == 2
    assert len({name.lower() for name in page_names(["a", "A", "a b", "a_b", "..", "b", "b"])}) == 7


def test_an_arrays_page_names_probes(array_model, arrays, tmp_path):
    oncorigin.predict(array_model, arrays.patient, report=tmp_path)
    (page,) = tmp_path.glob("*.html")
    assert re.search(r"Mean beta .* Probes for cg\d+.* beta [01]\.\d\d \+\d+ [01]\.\d\d [01]\.\d\d", text_of(page))
    assert "Assay DNA methylation" in text_of(page)


def test_counts_near_the_limit_of_their_type_give_the_right_bars():
    model = Model.load("spectrum")
    row, span = np.zeros(model.layout.width, np.uint16), model.layout.spans["spectrum"]
    row[span.start : span.start + 2] = 60_000, 30_000
    (chart,) = charts_of(model.columns, row, np.ones(len(row)))
    assert chart.top == "67%"
    assert re.findall(r"V([\d.]+)h", chart.bars[0])[:3] == ["0.0", "50.0", "100.0"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="printing needs Chromium")
def test_the_fullest_page_prints_on_one_sheet(tmp_path):
    layout = Layout.standard(BUILDS["GRCh37"])
    words, tissue = "some longer words " * 60, "Squamous cell carcinoma of the head and neck"
    figures = dict.fromkeys((THIS_CHANGE, IN_GENE), (Figure("12%", 1000), Figure("1.0%", 10_000)))
    findings = [Finding(words, 0.1, words, figures)] * 6
    answer = Answer(False, [Candidate(tissue, 0.2)] * 4, "", "", words[:150], words[:160], [words[:130]] * 3)
    row = np.ones(layout.width) * 100
    page = (
        templates()
        .get_template("patient.html")
        .render(
            sample=words,
            answer=answer,
            evidence=Evidence("Variants", findings, findings[:4], words, findings[:5]),
            baseline=0.1,
            charts=list(charts_of(MODALITIES["mutations"].columns(layout), row, row)),
            from_blood=words,
            provenance={"File": words, **dict.fromkeys("abcde", words[:45]), "Read": words},
        )
    )
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    places = [f"--user-data-dir={tmp_path}/browser", f"--print-to-pdf={tmp_path}/page.pdf"]
    address = write(tmp_path / "page.html", page).as_uri()
    subprocess.run(["chromium", *options, *places, address], check=True, capture_output=True, timeout=120)
    assert page.count("<figure>") == 2
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "page.pdf").read_bytes())) == 1


@pytest.mark.parametrize("kind", ["mutations", "methylation"])
def test_a_version_1_model_gets_pages(kind, tmp_path):
    folder = ROOT / "tests" / "fixtures" / "v1" / kind
    found = oncorigin.predict(folder / "default", oncorigin.Cohort.load(folder / "cohort").subset([0]), report=tmp_path)
    (page,) = tmp_path.glob("*.html")
    assert f"What speaks for and against {found.top_tissues[0]}" in text_of(page)
    assert "There is no figure from outside patients" in text_of(page)
