import socket

import jax
import numpy as np
import pytest

import oncorigin
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import make_split
from oncorigin.models.training.steps import run_steps
from tests.support import start, succeed


def assert_same_as_on_one_device(path, cohort):
    expected = oncorigin.predict(oncorigin.train(cohort, steps=30), cohort).probabilities
    np.testing.assert_allclose(oncorigin.predict(path, cohort).probabilities, expected, atol=2e-3)


def test_four_devices_train_the_same_model(cohort_path, tmp_path):
    done = succeed(
        "train", cohort_path, "--steps", 30, "-o", tmp_path / "m", JAX_NUM_CPU_DEVICES="4", JAX_PLATFORMS="cpu"
    )
    assert "Device: 4 x cpu" in done.stderr
    assert_same_as_on_one_device(tmp_path / "m", cohort_path)


def test_two_hosts_train_the_same_model(cohort_path, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    arguments = ["train", cohort_path, "--steps", 30, "-o", tmp_path / "m", "--coordinator", address, "--hosts", 2]
    hosts = [
        start(*arguments, "--host-index", at, JAX_PLATFORMS="cpu", JAX_COORDINATOR_BIND_ADDRESS=address)
        for at in range(2)
    ]
    for host in hosts:
        assert "on 2 hosts" in (log := host.communicate(timeout=120)[1])
        assert host.returncode == 0, log
    assert_same_as_on_one_device(tmp_path / "m", cohort_path)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize("paper", [False, True])
def test_the_training_step_lowers_for_accelerators(cohort, platform, paper):
    recipe = PaperRecipe.of(cohort, "consecutive") if paper else DefaultRecipe()
    trainer = TrainingJob(cohort, make_split(cohort, None, 0), recipe, half_precision=True).trainer()
    chunk = trainer.feed.chunk(next(trainer.feed.batches([(0, 1)])))
    arguments = trainer.start, trainer.constants, chunk, np.array([0, 1], np.int32)
    step = jax.jit(lambda *arrays: jax.tree.leaves(run_steps(trainer.program, *arrays)))
    exported = jax.export.export(step, platforms=[platform])(*arguments)
    assert exported.platforms == (platform,)
    assert "bf16" in exported.mlir_module()


def test_a_run_compiles_its_step_once(cohort):
    run_steps.clear_cache()
    TrainingJob(cohort, make_split(cohort, None, 0), DefaultRecipe(steps=150)).trainer().fit()
    assert run_steps._cache_size() == 1
