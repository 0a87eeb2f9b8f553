"""Choosing devices, joining hosts, and keeping compiled programs between runs."""

import os
from contextlib import suppress

import jax

from oncorigin.engine.errors import InputError, check_choice, check_whole
from oncorigin.engine.runtime import cache_folder, log, thread_count

type Device = jax.Device
DEVICES = ("auto", "cpu", "gpu", "cuda", "tpu")
_announced = set[str]()


def choose_devices(device: str = "auto", threads: int | None = None) -> list[Device]:
    """Every device of the kind asked for. One that is absent is an error, never a fall back to the CPU."""
    kind = check_choice("the device", device, DEVICES)
    if threads is not None:  # XLA reads this once, when it starts its CPU threads
        os.environ.setdefault("PJRT_NPROC", str(thread_count(threads)))
    # JAX would take three quarters of a GPU at once, and leave none for a second run or another worker.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    _keep_compiled_programs()
    try:
        devices = jax.devices(None if kind == "auto" else kind)
    except RuntimeError as error:
        extra = "tpu" if kind == "tpu" else "cuda"
        raise InputError(
            f"no {kind} device is available to JAX here; install `oncorigin[{extra}]` on a machine that has one, "
            "or give --device cpu"
        ) from error
    hosts = f" on {jax.process_count()} hosts" if jax.process_count() > 1 else ""
    if (text := f"{len(devices)} x {devices[0].device_kind}{hosts}") not in _announced:
        _announced.add(text)
        log.info("Device: %s", text)
    return devices


def local_device(devices: list[Device]) -> Device:
    return next(device for device in devices if device.process_index == jax.process_index())


def is_first_host() -> bool:
    return jax.process_index() == 0


def join_hosts(coordinator: str, hosts: int | None, host_index: int | None) -> None:
    """Start `jax.distributed`. With `coordinator` "auto", JAX finds the hosts of a SLURM job or TPU pod."""
    if hosts is not None and host_index is not None:
        check_whole("--host-index", host_index, 0, check_whole("--hosts", hosts) - 1)
    try:
        jax.distributed.initialize(None if coordinator == "auto" else coordinator, hosts, host_index)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot join the other hosts through {coordinator}: {error}") from error


def _keep_compiled_programs() -> None:
    if jax.config.jax_compilation_cache_dir is None:
        folder = cache_folder() / "compiled"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
