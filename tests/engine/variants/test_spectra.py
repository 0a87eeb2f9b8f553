import itertools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.engine.genome.channels import CHANNELS
from tests.support import write

COUNTS = np.random.default_rng(0).integers(0, 50, (3, 96)) * 64
SAMPLES = dict(zip("abc", COUNTS, strict=True))
SPELLINGS = [
    "{l}[{r}>{a}]{t}", "{l}.{r}.{a}.{t}", "{l}({r}->{a}){t}", "{l}_{r}>{a}_{t}", "{l}{r}{t}>{a}", "{l}{r}{t}{a}",
    "{l}{r}{t}>{l}{a}{t}", "{l}{r}{t}.{l}{a}{t}", "{r}>{a}_{l}{r}{t}", "{r}.{a}.{l}{r}{t}", "{r}{a} {l}.{t}",
    "{r}{a}_{l}.{t}", "{r}{a}{l}{t}", "{r}>{a} at {l}p{r}p{t}", "{r}>{a}:{l}x{t}", "{l}{r}{t} {r}>{a}",
    "snv.{l}.{r}.{a}.{t}",
]  # fmt: skip
FINER = {
    "SBS192": [f"{strand}:{{l}}[{{r}}>{{a}}]{{t}}" for strand in "TU"],
    "SBS384 through R": [f"{strand}.{{l}}.{{r}}.{{a}}.{{t}}" for strand in "TUBN"],
    "MutationalPatterns": [f"{{l}}[{{r}}>{{a}}]{{t}}-{word}" for word in ("transcribed", "untranscribed")],
    "SBS1536": [f"{x}{{l}}[{{r}}>{{a}}]{{t}}{y}" for x, y in itertools.product("ACGT", repeat=2)],
    "ICAMS 1536": [f"{x}{{l}}{{r}}{{t}}{y}{{a}}" for x, y in itertools.product("ACGT", repeat=2)],
    "both strands": ["{l}[{r}>{a}]{t}", "{T}[{R}>{A}]{L}"],
}


def spell(form):
    flip = str.maketrans("ACGT", "TGCA")
    return [
        form.format(**dict(zip("lratLRAT", name[::2] + name[::2].translate(flip), strict=True))) for name in CHANNELS
    ]


def read(tmp_path, columns, turned=False):
    """`columns` are pairs of a heading and cells."""
    rows = [[name, *cells] for name, cells in columns]
    text = "".join(",".join(map(str, row)) + "\n" for row in (rows if turned else zip(*rows, strict=True)))
    return oncorigin.ingest(write(tmp_path / "spectra.csv", text))


def assert_is_the_three_samples(cohort):
    assert cohort.samples == list("abc")
    np.testing.assert_array_equal(cohort.features(), COUNTS)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("forms", [*([form] for form in SPELLINGS), *FINER.values()], ids=[*SPELLINGS, *FINER])
def test_every_spelling_gives_the_96_channels(tmp_path, forms, turned):
    labels = [label for form in forms for label in spell(form)]
    samples = [(name, np.tile(counts // len(forms), len(forms))) for name, counts in SAMPLES.items()]
    assert_is_the_three_samples(read(tmp_path, [("type", labels), *samples], turned))


def test_strand_class_and_context_may_stand_apart(tmp_path):
    keys = [("Strand", ["T"] * 96 + ["U"] * 96), ("Type", spell("{r}>{a}") * 2), ("Context", spell("{l}{r}{t}") * 2)]
    samples = [(name, np.tile(counts // 2, 2)) for name, counts in SAMPLES.items()]
    assert_is_the_three_samples(read(tmp_path, [*keys, *samples]))


@pytest.mark.parametrize("place", [0, 1, 4])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", range(1, 97)),
        ("Unnamed: 0", range(95, -1, -1)),
        ("order", range(96)),
        ("Substitution", spell("{r}>{a}")),
        ("note", ["checked"] * 96),
        ("Total", COUNTS.sum(axis=0)),
        ("Summe", COUNTS.sum(axis=0)),
        ("Row mean", COUNTS.mean(axis=0)),
        ("AVERAGE", COUNTS.mean(axis=0).astype(int)),
    ],
)
def test_indexes_annotation_and_summaries_are_not_samples(tmp_path, name, cells, place):
    columns = [("type", CHANNELS), *SAMPLES.items()]
    columns.insert(place, (name, cells))
    assert_is_the_three_samples(read(tmp_path, columns))


@pytest.mark.parametrize("turned", [False, True])
def test_totals_in_both_directions(tmp_path, turned):
    columns = [(name, [*counts, counts.sum()]) for name, counts in (SAMPLES | {"Total": COUNTS.sum(axis=0)}).items()]
    assert_is_the_three_samples(read(tmp_path, [("", [*CHANNELS, "Total"]), *columns], turned))


def test_a_sample_left_of_the_channels_is_kept(tmp_path):
    first, *rest = SAMPLES.items()
    assert_is_the_three_samples(read(tmp_path, [first, ("type", CHANNELS), *rest]))


def test_the_samples_column_is_found_among_others():
    others = {"Unnamed: 0": [0, 1, 2], "organ": ["lung", "lung", "skin"], "burden": [9, 7, 8], "id": list("abc")}
    assert_is_the_three_samples(oncorigin.ingest(pa.table(others | dict(zip(CHANNELS, COUNTS.T, strict=True)))))


def test_channels_may_be_the_rows_of_an_arrow_table_or_parquet_file(tmp_path):
    pq.write_table(table := pa.table({"channel": CHANNELS, **SAMPLES}), tmp_path / "spectra.parquet")
    for source in (table, tmp_path / "spectra.parquet"):
        assert_is_the_three_samples(oncorigin.ingest(source))


def test_a_lone_total_and_twins_are_samples(tmp_path):
    assert read(tmp_path, [("type", CHANNELS), ("Total", COUNTS[0])]).sizes.tolist() == [COUNTS[0].sum()]
    assert len(read(tmp_path, [("type", CHANNELS), ("a", COUNTS[0]), ("ALL", COUNTS[0]), ("c", [0] * 96)])) == 3


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([("type", CHANNELS), *SAMPLES.items(), ("Total", COUNTS[0])], "'Total' is named like a summary"),
        ([("type", CHANNELS[1:]), ("a", COUNTS[0, 1:])], r"missing or repeated: A\[C>A\]A"),
        ([("type", CHANNELS * 2), ("a", [*COUNTS[0]] * 2)], "missing or repeated"),
        ([("type", CHANNELS), ("a", [1, "few", *COUNTS[0, 2:]])], "line 3, column 'a': 'few' is not a count"),
        ([("type", CHANNELS), ("a", [0.5] * 96)], "line 2, column 'a': '0.5' is not a whole count"),
    ],
)
def test_what_cannot_be_counted_is_refused(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, columns)
