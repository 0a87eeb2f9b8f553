import socket

import jax
import pytest

from oncorigin import InputError
from oncorigin.models import hosts


@pytest.fixture
def joined(monkeypatch):
    """What JAX is asked for. Nothing is started."""
    asked = {}

    def initialize(address, count, number, gpus, **options):
        asked.update(address=address, count=count, number=number, gpus=gpus, **options)

    monkeypatch.setattr(jax.distributed, "initialize", initialize)
    monkeypatch.setattr(hosts, "sync_global_devices", lambda name: None)
    return asked


@pytest.mark.parametrize(
    ("tasks", "setting", "gpus"),
    [(2, {}, None), (4, {}, [1, 3]), (8, {}, [1]), (4, {"SLURM_GPUS_PER_TASK": "2"}, None)],
)
def test_under_slurm_the_tasks_of_a_node_use_all_its_gpus(joined, monkeypatch, tasks, setting, gpus):
    job = {"JOB_ID": 7, "STEP_NODELIST": "localhost", "STEP_NUM_NODES": 2, "NTASKS": tasks, "PROCID": 1}
    for name, value in {**job, "LOCALID": int(tasks > 2)}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    for name, value in {"CUDA_VISIBLE_DEVICES": "0,1,2,3", **setting}.items():
        monkeypatch.setenv(name, value)
    hosts.join_hosts("auto", None, None)
    assert (joined["count"], joined["number"], joined["gpus"]) == (tasks, 1, gpus)
    assert joined["cluster_detection_method"] == "deactivate"  # or JAX would choose one GPU after all


def test_a_taken_port_is_refused(joined):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="cannot listen on"):
        hosts.join_hosts(f"127.0.0.1:{taken.getsockname()[1]}", 2, 0)
    assert not joined
