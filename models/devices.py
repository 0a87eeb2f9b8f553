"""Choosing the devices that JAX runs on."""

import os

import jax

from oncorigin.engine.errors import InputError, check_choice
from oncorigin.engine.runtime import log, thread_count
from oncorigin.models.compiled import keep_compiled_programs

type Device = jax.Device
DEVICES = ("auto", "cpu", "gpu", "cuda", "tpu")
_announced = set[str]()


def prepare_jax(threads: int | None) -> None:
    """The settings that must be made before JAX starts."""
    if threads is not None:  # XLA reads this once, when it starts its CPU threads
        os.environ.setdefault("PJRT_NPROC", str(thread_count(threads)))
    # JAX would take three quarters of a GPU at once, and leave none for a second run or another worker.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    keep_compiled_programs()


def choose_devices(device: str = "auto", threads: int | None = None) -> list[Device]:
    """Every device of the kind asked for. One that is absent is an error, never a fall back to the CPU."""
    kind = check_choice("the device", device, DEVICES)
    prepare_jax(threads)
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
