"""Downloading references and chain files from UCSC into the cache."""

from pathlib import Path

from oncorigin.engine.errors import InputError, check_choice
from oncorigin.engine.runtime import cache_folder, log

UCSC = "https://hgdownload.soe.ucsc.edu/goldenPath"
FILES = {
    "GRCh37": "hg19/bigZips/hg19.2bit",
    "GRCh38": "hg38/bigZips/hg38.2bit",
    "GRCh37-to-GRCh38": "hg19/liftOver/hg19ToHg38.over.chain.gz",
    "GRCh38-to-GRCh37": "hg38/liftOver/hg38ToHg19.over.chain.gz",
}
_TIMEOUT_SECONDS = 60


def fetch(name: str, *, mirror: str = UCSC) -> Path:
    """The path of a reference (`GRCh38`) or chain (`GRCh37-to-GRCh38`), downloaded unless the cache has it."""
    import pooch
    import requests

    spelled = name.lower().replace("hg19", "grch37").replace("hg38", "grch38")
    remote = FILES[check_choice("the file to fetch", spelled, FILES)]
    url, target = f"{mirror.rstrip('/')}/{remote}", cache_folder() / "ucsc" / Path(remote).name
    if target.exists():
        return target
    log.info("Downloading %s; UCSC's terms of use apply", url)
    pooch.get_logger().setLevel("WARNING")
    try:
        listing = requests.get(f"{url.rpartition('/')[0]}/md5sum.txt", timeout=_TIMEOUT_SECONDS)
        sums = {cells[-1].lstrip("*./"): cells[0] for line in listing.text.splitlines() if (cells := line.split())}
        known = f"md5:{sums[target.name]}" if listing.ok and target.name in sums else None
        downloader = pooch.HTTPDownloader(chunk_size=1 << 20, timeout=_TIMEOUT_SECONDS)
        pooch.retrieve(url, known, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        raise InputError(f"{url}: cannot be downloaded: {error}") from error
    try:
        _open(target)
    except InputError as error:
        target.unlink()
        raise InputError(f"{url}: what came is not that file: {error}") from error
    return target


def _open(path: Path) -> None:
    from oncorigin.engine.genome.chain import Chain
    from oncorigin.engine.genome.reference import open_reference

    if path.suffix == ".gz":
        Chain(path)
    else:
        with open_reference(path):
            pass
