"""Downloads, from a server on this machine."""

import gzip
import hashlib
import http.server
import os
import threading

import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.genome import fetch
from tests.engine.genome.test_references import CHAIN, SEQUENCE, two_bit

REFERENCE, LIFT = two_bit(SEQUENCE), gzip.compress(CHAIN.encode())


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Gives each file name its answers in turn, bytes or a status, and the last one for ever."""
    monkeypatch.setenv("ONCORIGIN_CACHE", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(fetch, "_PAUSES", (0, 0, 0))
    answers = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            queue = answers.get(self.path.rpartition("/")[2], [404])
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(answer, int) else answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda files: answers.update(files) or f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def listing(name, content):
    return f"{hashlib.md5(content).hexdigest()}  {name}\n".encode()


def test_a_download_is_retried_kept_and_readable_by_others(serve):
    files = {"md5sum.txt": [503, listing("hg38.2bit", REFERENCE)], "hg38.2bit": [500, REFERENCE[:9], REFERENCE, 404]}
    mirror, umask = serve(files), os.umask(0o022)
    try:
        path = oncorigin.fetch("hg38", mirror=mirror)
    finally:
        os.umask(umask)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (REFERENCE, 0o644)
    assert oncorigin.fetch("GRCh38", mirror=mirror) == path


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("hg38", {"hg38.2bit": [REFERENCE]}, "could not be checked"),
        ("hg38", {"hg38.2bit": [REFERENCE], "md5sum.txt": [503]}, "503"),
        ("hg38", {"hg38.2bit": [REFERENCE], "md5sum.txt": [listing("hg38.2bit", b"")]}, "its checksum is"),
        ("hg19-to-hg38", {}, "404"),
        ("hg19-to-hg38", {"hg19ToHg38.over.chain.gz": [b"<html>"]}, "not that file"),
        ("hg19-to-hg38", {"hg19ToHg38.over.chain.gz": [LIFT[:-4]]}, "not that file"),
    ],
)
def test_a_download_that_is_bad_or_cannot_be_checked_is_not_kept(serve, tmp_path, name, files, message):
    with pytest.raises(InputError, match=message):
        oncorigin.fetch(name, mirror=serve(files))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_chain_without_a_listed_checksum_says_so(serve, caplog):
    assert oncorigin.fetch("hg19-to-hg38", mirror=serve({"hg19ToHg38.over.chain.gz": [LIFT]})).read_bytes() == LIFT
    assert "only gzip's own" in caplog.text
