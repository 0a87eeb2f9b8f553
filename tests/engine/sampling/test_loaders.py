"""Other libraries' loaders on our draws, streams and shards."""

from itertools import islice

import jax
import numpy as np
import pytest

import oncorigin
from tests.support import random_cohort, stacked

pytestmark = pytest.mark.filterwarnings("ignore:.*fork", "ignore:.*not writable")
PEER = "an optional peer: install the extra `peers`"


@pytest.fixture(scope="module")
def small():
    return random_cohort({"a": 90, "b": 700, "c": 5000})


def test_a_stream_serves_by_index_what_it_yields(small):
    """This is all that a loader of indexed datasets asks of it."""
    stream = small.stream(batch_size=5, start=3)
    assert len(stream) > 10**15
    np.testing.assert_array_equal(stacked([stream[0], stream[1]]), stacked(islice(stream, 2)))


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("endless", [False, True])
def test_a_torch_loader_repeats_no_draw(small, workers, endless):
    data = pytest.importorskip("torch.utils.data", reason=PEER)

    def batches():
        return small.stream(batch_size=5) if endless else small.augment(0.2, 10, batch_size=5, shuffle=True)

    loaded = data.DataLoader(batches(), batch_size=None, num_workers=workers, timeout=60 * bool(workers))
    found = np.concatenate([batch.counts.numpy() for batch in islice(loaded, 6)])
    np.testing.assert_array_equal(found, stacked(islice(batches(), 6)))


@pytest.mark.parametrize(("layout", "field"), [("sparse", "values"), ("variants", "columns")])
def test_a_torch_loader_takes_the_other_layouts(small, layout, field):
    data = pytest.importorskip("torch.utils.data", reason=PEER)
    draws = small.augment(0.2, 2, layout=layout)
    (batch,) = data.DataLoader(draws, batch_size=None, num_workers=1, timeout=60)
    np.testing.assert_array_equal(getattr(batch, field).numpy(), getattr(draws[0], field))


def test_grain_shuffles_and_prefetches_draws_and_streams(small):
    grain = pytest.importorskip("grain", reason=PEER)
    draws = small.augment(0.2, 10, batch_size=5)
    shuffled = list(grain.MapDataset.source(draws).shuffle(seed=1).to_iter_dataset())
    np.testing.assert_array_equal(
        stacked(sorted(shuffled, key=lambda batch: (batch.sample[0], batch.copy[0]))), stacked(draws)
    )
    endless = grain.MapDataset.source(small.stream(batch_size=5)).to_iter_dataset()
    np.testing.assert_array_equal(stacked(islice(endless, 4)), stacked(islice(small.stream(batch_size=5), 4)))


@pytest.mark.parametrize("form", ["parquet", "arrow"])
@pytest.mark.parametrize("sparse", [False, True])
def test_hugging_face_datasets_reads_the_shards(small, tmp_path, form, sparse, monkeypatch):
    for switch in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"):
        monkeypatch.setenv(switch, "1")
    datasets = pytest.importorskip("datasets", reason=PEER)
    oncorigin.write_augmented(small, tmp_path / "out", rate=0.2, copies=2, sparse=sparse, format=form)
    rows = datasets.load_dataset(form, data_dir=str(tmp_path / "out"), split="train", cache_dir=str(tmp_path / "cache"))
    expected = small.augment(0.2, 2)[0].counts[5]
    assert rows[5]["values" if sparse else "counts"] == (expected[expected > 0] if sparse else expected).tolist()


@pytest.mark.parametrize("layout", ["dense", "sparse", "variants"])
def test_prefetching_gives_every_batch_as_jax_arrays(small, layout):
    draws = small.augment(0.2, 10, batch_size=7, layout=layout)
    for placed, plain in zip(oncorigin.prefetch(draws), draws, strict=True):
        assert isinstance(placed[0], jax.Array)
        np.testing.assert_array_equal(placed[0], plain[0])
