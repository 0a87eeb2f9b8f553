import os
import subprocess
import sys

PROGRAM = """
import jax
from oncorigin.models.devices import choose_devices
choose_devices()
jax.monitoring.register_event_listener(lambda event, **_: event.endswith("cache_hits") and print("hit"))
print(jax.jit(lambda value: value * 3)(2))
"""


def test_a_cut_off_program_is_compiled_and_stored_again(tmp_path):
    def run():
        environment = os.environ | {"ONCORIGIN_CACHE": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, env=environment)
        assert "compilation cache" not in done.stderr
        return done.stdout.split()

    assert run() == ["6"]
    for entry in (tmp_path / "programs").iterdir():
        entry.write_bytes(entry.read_bytes()[:-20])
    assert [run(), run()] == [["6"], ["hit", "6"]]
