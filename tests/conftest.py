import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import oncorigin
from oncorigin.workflows.simulate import simulate_methylation, simulate_mutations

os.environ["ONCORIGIN_CACHE"] = str(Path(__file__).resolve().parents[1] / ".pytest_cache" / "oncorigin")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def simulation(tmp_path_factory):
    return simulate_mutations(tmp_path_factory.mktemp("mutations"))


@pytest.fixture(scope="session")
def cohort_path(simulation):
    oncorigin.ingest(simulation.inputs, path := simulation.inputs.with_name("cohort"), **simulation.options)
    return path


@pytest.fixture(scope="session")
def cohort(cohort_path):
    return oncorigin.Cohort.load(cohort_path)


@pytest.fixture(scope="session")
def model_path(cohort_path):
    oncorigin.train(cohort_path, path := cohort_path.with_name("model"), steps=200)
    return path


@pytest.fixture(scope="session")
def model(model_path):
    return oncorigin.Model.load(model_path)


@pytest.fixture(scope="session")
def arrays(tmp_path_factory):
    return simulate_methylation(tmp_path_factory.mktemp("methylation"))


@pytest.fixture(scope="session")
def array_cohort(arrays):
    return oncorigin.ingest(arrays.inputs, arrays.inputs.with_name("cohort"), **arrays.options)


@pytest.fixture(scope="session")
def array_model(array_cohort):
    return oncorigin.train(array_cohort, steps=150)


@pytest.fixture
def cluster():
    """Two worker processes, reachable from this machine only."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as started:
        yield started
