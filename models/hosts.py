"""Joining several hosts into one training run."""

import os
import re
import socket
from typing import NamedTuple

import jax
from jax.experimental.multihost_utils import sync_global_devices

from oncorigin.engine.errors import InputError, check_whole
from oncorigin.models.devices import prepare_jax

_JOIN_SECONDS = 300


class Membership(NamedTuple):
    coordinator: str  # HOST:PORT
    hosts: int
    number: int  # of this host
    gpus: list[int] | None  # None for all that the process can see


def _own_gpus_under_slurm(tasks: int) -> list[int] | None:
    """JAX would give a task one GPU, however many its node has. The tasks of a node share them out instead."""
    on_this_node = -(-tasks // int(os.environ.get("SLURM_STEP_NUM_NODES", tasks)))
    if on_this_node == 1 or "SLURM_GPUS_PER_TASK" in os.environ:  # then SLURM shows a task only its own
        return None
    place, visible = int(os.environ["SLURM_LOCALID"]), len(os.environ.get("CUDA_VISIBLE_DEVICES", "").split(","))
    return list(range(place, visible, on_this_node)) or [place]


def _membership(coordinator: str, hosts: int | None, index: int | None) -> Membership:
    """What is not given comes from the job's environment, as JAX reads it."""
    from jax._src.clusters import ClusterEnv  # JAX has no public way to ask what it would detect

    address, gpus = None if coordinator == "auto" else coordinator, None
    if address and not re.fullmatch(r".+:\d{1,5}", address):
        raise InputError(f"--coordinator must be HOST:PORT or auto, not {coordinator!r}")
    if None in (address, hosts, index):
        address, hosts, index, detected = ClusterEnv.auto_detect_unset_distributed_params(
            address, hosts, index, None, None, _JOIN_SECONDS
        )
        gpus = None if detected is None else list(detected)
    if address is None or hosts is None or index is None:
        raise InputError("no SLURM job or TPU pod was found; give --coordinator HOST:PORT, --hosts and --host-index")
    check_whole("--host-index", index, 0, check_whole("--hosts", hosts) - 1)
    if "SLURM_LOCALID" in os.environ:
        gpus = _own_gpus_under_slurm(hosts)
    return Membership(address, hosts, index, None if "JAX_LOCAL_DEVICE_IDS" in os.environ else gpus)


def _check_free(address: str) -> None:
    """On a port that is taken, JAX would crash, or share it with another run and wait for hosts that went there."""
    host, _, port = address.rpartition(":")
    try:
        family, *_, place = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_STREAM)[0]
        socket.create_server(place[:2], family=family).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"the first host cannot listen on {address}: {error}") from error


def join_hosts(coordinator: str, hosts: int | None, host_index: int | None, threads: int | None = None) -> None:
    """Start `jax.distributed`. With `coordinator` "auto", the hosts are those of the SLURM job or TPU pod."""
    member = _membership(coordinator, hosts, host_index)
    # The coordinator has no authentication, and JAX would listen on every interface.
    listen_on = os.environ.get("JAX_COORDINATOR_BIND_ADDRESS", member.coordinator)
    if member.number == 0:
        _check_free(listen_on)
    prepare_jax(threads)
    # With the cache of compiled programs, hosts that do not all compile afresh wait for each other for ever.
    jax.config.update("jax_enable_compilation_cache", False)
    # It would swallow SIGTERM, for a loop that asks it when to stop. Ours resumes from its checkpoints.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(
            *member,
            cluster_detection_method="deactivate",
            initialization_timeout=_JOIN_SECONDS,
            coordinator_bind_address=listen_on,
        )
        # Hosts get only 30 seconds to link up for their first exchange. Left to the first step, that would fail
        # whenever one of them compiles for longer than another.
        sync_global_devices("joined")
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot join the other hosts through {member.coordinator}: {error}") from error
