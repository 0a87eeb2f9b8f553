"""Kernels that read a caller's somatic status, context and genotypes from VCF fields."""

import numpy as np

from oncorigin.engine.intrinsics import find_byte
from oncorigin.engine.jit import i64, kernel, step, u64
from oncorigin.engine.variants.rules import NOT_SOMATIC, USED, Spans


def _word(text: str) -> int:
    return int.from_bytes(text.encode(), "big")


_SS, _TNC, _GT, _GT_1 = map(_word, ("SS", "TNC", "GT", "GT_1"))
_STATUS_KEYS = (_SS, _word("STATUS"), _word("MT"))
_LOH, _GERM, _WILD, _REFE = map(_word, ("loh", "germ", "wild", "refe"))
_COLON, _SEMICOLON, _EQUALS, _TAB, _LINE_END = b":;=\t\n"


@step
def _read_key(data: np.ndarray, at: int, stop: int, end: int) -> tuple[int, int]:
    """Up to seven letters as one number, and where they stop."""
    key, stop = 0, min(stop, at + 7)
    while at < stop and data[at] != end:
        key, at = key << 8 | i64(data[at]), at + 1
    return key, at


@step
def _says_not_somatic(data: np.ndarray, start: int, stop: int, numbered: bool) -> bool:
    """Whether a status is germline, LOH or reference: in words, or as VarScan's and TCGA's 1, 3 and 0."""
    if stop - start == 1:
        return numbered and (data[start] == 48 or data[start] == 49 or data[start] == 51)
    window = 0
    for at in range(start, stop):
        window = (window << 8 | i64(data[at]) | 32) & 0xFFFFFFFF
        if window & 0xFFFFFF == _LOH or window in (_GERM, _WILD, _REFE):
            return True
    return False


@step
def _copy(source: np.ndarray, start: int, stop: int, target: np.ndarray, size: int) -> int:
    for offset in range(u64(stop - start)):
        target[u64(size) + offset] = source[u64(start) + offset]
    return size + stop - start


@kernel
def read_info(info: Spans, reasons: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> None:
    """Mark records by SS (VarScan), STATUS (VarDict) or MT (RADIA), and find the value of TNC."""
    data = info.data
    for record in range(len(reasons)):
        at, stop = i64(info.starts[record]), i64(info.stops[record])
        while at + 3 < stop:
            end = find_byte(data, _SEMICOLON, at, stop)
            key, value = _read_key(data, at, end, _EQUALS)
            if key == _TNC and value < end:
                starts[record], stops[record] = value + 1, end
            elif key in _STATUS_KEYS and _says_not_somatic(data, value + 1, end, key == _SS):
                reasons[record] = NOT_SOMATIC
            at = end + 1


@kernel
def find_format_keys(formats: Spans) -> np.ndarray:
    """For each record, which of a sample's fields hold GT and SS; -1 where absent."""
    places = np.full((len(formats.starts), 2), -1, np.int16)
    for record in range(len(places)):
        at, stop, field = i64(formats.starts[record]), i64(formats.stops[record]), 0
        while at < stop:
            key, at = _read_key(formats.data, at, stop, _COLON)
            if key in (_GT, _GT_1, _SS):
                places[record, int(key == _SS)] = field
            while at < stop and formats.data[at] != _COLON:
                at += 1
            at, field = at + 1, field + 1
    return places


@kernel
def read_sample(cells: Spans, places: np.ndarray, reasons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One sample's genotypes, as a bit for each allele named, and `reasons` with its own SS applied."""
    genotypes, reasons, data = np.zeros(len(reasons), np.int64), reasons.copy(), cells.data
    for record in range(len(reasons)):
        at, stop = i64(cells.starts[record]), i64(cells.stops[record])
        for field in range(max(places[record, 0], places[record, 1]) + 1):
            start, allele = at, -1
            while at <= stop:
                digit = i64(data[at]) - 48 if at < stop else _COLON - 48
                at += 1
                if 0 <= digit <= 9:
                    allele = min(max(allele, 0) * 10 + digit, 62)
                    continue
                if allele >= 0 and field == places[record, 0]:
                    genotypes[record] |= 1 << allele
                allele = -1
                if digit == _COLON - 48:
                    break
            if field == places[record, 1] and reasons[record] == USED and _says_not_somatic(data, start, at - 1, True):
                reasons[record] = NOT_SOMATIC
    return genotypes, reasons


@kernel
def trim_info(lines: np.ndarray, trimmed: np.ndarray) -> int:
    """Copy tab-separated records without the INFO entries that `read_info` ignores, and return their length.

    Annotations can be nine tenths of a file, and memchr passes over them far faster than a CSV parser.
    """
    at, size = 0, 0
    while at < len(lines):
        end, start = find_byte(lines, _LINE_END, at, len(lines)), at
        for _ in range(7):
            at = min(find_byte(lines, _TAB, at, end) + 1, end)
        size, stop = _copy(lines, start, at, trimmed, size), find_byte(lines, _TAB, at, end)
        while at < stop:
            after = min(find_byte(lines, _SEMICOLON, at, stop) + 1, stop)
            key = _read_key(lines, at, after, _EQUALS)[0]
            if key == _TNC or key in _STATUS_KEYS:
                size = _copy(lines, at, after, trimmed, size)
            at = after
        at = min(end + 1, len(lines))
        size = _copy(lines, stop, at, trimmed, size)
    return size
