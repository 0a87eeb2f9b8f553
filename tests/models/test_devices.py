import socket
from itertools import takewhile

import jax
import numpy as np
import psutil
import pytest

import oncorigin
from oncorigin.models.evaluation.embeddings import _embed_rows
from oncorigin.models.explain.attribution import _integrate
from oncorigin.models.inference.scoring import forward
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import make_split
from oncorigin.models.training.steps import run_steps
from tests.support import start, succeed

STEPS = 8


def assert_same_as_on_one_device(path, cohort):
    expected = oncorigin.predict(oncorigin.train(cohort, steps=STEPS), cohort).probabilities
    np.testing.assert_allclose(oncorigin.predict(path, cohort).probabilities, expected, atol=2e-3)


def test_four_devices_train_the_same_model(cohort_path, tmp_path):
    done = succeed(
        "train", cohort_path, "--steps", STEPS, "-o", tmp_path / "m", JAX_NUM_CPU_DEVICES="4", JAX_PLATFORMS="cpu"
    )
    assert "Device: 4 x cpu" in done.stderr
    assert_same_as_on_one_device(tmp_path / "m", cohort_path)


def test_two_hosts_listen_only_where_they_are_told_and_train_the_same_model(cohort_path, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = ["train", cohort_path, "--steps", STEPS, "-o", tmp_path / "m", "--coordinator", f"127.0.0.1:{port}"]
    environment = {"JAX_PLATFORMS": "cpu", "ONCORIGIN_CACHE": str(tmp_path / "cache")}
    hosts = [start(*arguments, "--hosts", 2, "--host-index", at, **environment) for at in range(2)]
    try:
        assert "on 2 hosts" in "".join(takewhile(lambda line: "Training" not in line, hosts[0].stderr))
        sockets = psutil.Process(hosts[0].pid).net_connections()
        listening = {one.laddr.ip for one in sockets if one.status == "LISTEN" and one.laddr.port == port}
        assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
        for host in hosts:
            log = host.communicate(timeout=180)[1]
            assert host.returncode == 0, log
    finally:
        for host in hosts:
            host.kill()
    assert not list(tmp_path.glob("cache/programs/*"))  # a second run would hang on a stored program
    assert_same_as_on_one_device(tmp_path / "m", cohort_path)


def test_predictions_and_attributions_multiply_in_full_precision_on_a_tpu(model):
    rows, numbers = np.zeros((8, model.layout.width), np.uint16), np.ones(8, np.float32)
    nodes, targets = np.zeros((1, 2, 16), np.float32), numbers.astype(np.int32)
    for traced in (
        forward.trace(model.network, rows, numbers),
        _embed_rows.trace(model.network, rows),
        _integrate.trace(model.network, None, nodes, 1, rows, numbers, targets, numbers),
    ):
        program = traced.lower(lowering_platforms=("tpu",)).as_text()
        assert 0 < program.count("dot_general") == program.count("precision = [HIGHEST, HIGHEST]")
        assert "bf16" not in program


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
