"""Downloading references and chain files from UCSC into the cache."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

from oncorigin.engine.errors import InputError, check_choice
from oncorigin.engine.io.output import staging
from oncorigin.engine.runtime import cache_folder, log

UCSC = "https://hgdownload.soe.ucsc.edu/goldenPath"
FILES = {
    "GRCh37": "hg19/bigZips/hg19.2bit",
    "GRCh38": "hg38/bigZips/hg38.2bit",
    "GRCh37-to-GRCh38": "hg19/liftOver/hg19ToHg38.over.chain.gz",
    "GRCh38-to-GRCh37": "hg38/liftOver/hg38ToHg19.over.chain.gz",
}
_TIMEOUT_SECONDS = 60
_PAUSES = (0.5, 2, 8)  # seconds before each further try
_WORTH_A_RETRY = (408, 429)  # and the server's own errors, from 500


def fetch(name: str, *, mirror: str = UCSC) -> Path:
    """The path of a reference (`GRCh38`) or chain (`GRCh37-to-GRCh38`), downloaded unless the cache has it.

    `mirror` is a site laid out like UCSC's, with an `md5sum.txt` beside each file. A download is tried four times,
    and kept only if it is whole.
    """
    spelled = name.lower().replace("hg19", "grch37").replace("hg38", "grch38")
    remote = FILES[check_choice("the file to fetch", spelled, FILES)]
    url, target = f"{mirror.rstrip('/')}/{remote}", cache_folder() / "ucsc" / Path(remote).name
    if target.exists():
        return target
    log.info("Downloading %s; UCSC's terms of use apply", url)
    checksum = _with_retries(url, lambda: _listed_checksum(url))
    if not checksum and target.suffix != ".gz":
        raise InputError(f"{url}: no md5sum.txt beside it lists its checksum, so a download could not be checked")
    if not checksum:
        log.warning("%s: no md5sum.txt beside it lists its checksum, so only gzip's own is checked", url)
    with staging(target) as staged:
        _with_retries(url, lambda: _download(url, staged, checksum))
        try:
            _open(staged, is_chain=target.suffix == ".gz")
        except InputError as error:
            raise InputError(f"{url}: what came is not that file: {error}") from error
    return target


def _with_retries[Result](url: str, attempt: Callable[[], Result]) -> Result:
    pauses = iter(_PAUSES)
    while True:
        try:
            return attempt()
        except (OSError, ValueError) as error:  # requests raises both kinds; a ValueError means a malformed address
            status = getattr(getattr(error, "response", None), "status_code", 500)
            is_lasting = isinstance(error, ValueError) or (status < 500 and status not in _WORTH_A_RETRY)
            if is_lasting or (pause := next(pauses, None)) is None:
                raise InputError(f"{url}: cannot be downloaded: {error}") from error
            log.warning("%s: %s; trying again", url, error)
            time.sleep(pause)


def _listed_checksum(url: str) -> str | None:
    """None if the folder has no listing, or the listing lacks the file."""
    import requests

    folder, _, name = url.rpartition("/")
    listing = requests.get(f"{folder}/md5sum.txt", timeout=_TIMEOUT_SECONDS)
    if listing.status_code in (403, 404):
        return None
    listing.raise_for_status()
    lines = (line.split() for line in listing.text.splitlines())
    return next((cells[0].lower() for cells in lines if len(cells) == 2 and cells[1].lstrip("*./") == name), None)


def _download(url: str, path: Path, checksum: str | None) -> None:
    import requests

    digest = hashlib.md5(usedforsecurity=False)
    plain = {"Accept-Encoding": "identity"}
    with requests.get(url, headers=plain, stream=True, timeout=_TIMEOUT_SECONDS) as response, path.open("wb") as file:
        response.raise_for_status()
        for piece in response.iter_content(1 << 20):
            digest.update(piece)
            file.write(piece)
    if checksum and digest.hexdigest() != checksum:
        raise OSError(f"its checksum is {digest.hexdigest()}, not {checksum}")


def _open(path: Path, is_chain: bool) -> None:
    from oncorigin.engine.genome.chain import Chain
    from oncorigin.engine.genome.reference import open_reference

    if is_chain:
        Chain(path)
    else:
        with open_reference(path):
            pass
