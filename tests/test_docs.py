"""The manual's examples, run as a reader would run them."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from oncorigin.engine.genome.fetch import FILES
from tests.support import ROOT, succeed, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DEMO = "oncorigin demo -o demo\n"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    assert succeed(*DEMO.split()[1:], cwd=folder).stdout == "demo/report.html\n"
    return folder / "demo"


@pytest.mark.xdist_group("manual")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:bash|python)")], ids=lambda page: page.name
)
def test_the_examples_run(page, demo, tmp_path, request, monkeypatch):
    for name, target in (("demo", demo), ("examples", ROOT / "examples"), ("bench", ROOT / "bench")):
        (tmp_path / name).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    # Installing, testing and the whole benchmark are what .ci/run does around these tests.
    script = re.sub(
        r"(?m)^(make .*|pip install .*|python -m bench)( +#.*)?$", "", "".join(blocks(page, "bash"))
    ).replace(DEMO, "")
    if "fetch" in script:  # stands in for the download, which test_references.py tests
        write(Path(os.environ["ONCORIGIN_CACHE"]) / "ucsc" / Path(FILES["GRCh37-to-GRCh38"]).name, "")
    if "$SCHEDULER" in script:
        monkeypatch.setenv("SCHEDULER", request.getfixturevalue("cluster").scheduler_address)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    code = "".join(block for block in blocks(page, "python") if "torch" not in block or find_spec("torch"))
    for command in (["bash", "-ec", script], [sys.executable, "-c", code]):
        done = subprocess.run(command, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / (target or page.name)
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                assert re.search(rf"(?mi)^#+ {anchor.replace('-', '.')}$", linked.read_text()), f"{page.name}: {anchor}"
