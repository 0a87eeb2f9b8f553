import numpy as np

import oncorigin
from oncorigin import Model
from oncorigin.engine.storage import folders
from oncorigin.models.inference import stored_program


def test_a_stored_program_answers_as_the_network_does(model, cohort, tmp_path, monkeypatch):
    monkeypatch.setenv("ONCORIGIN_CACHE", str(tmp_path))
    few, weights = cohort.subset(range(3)), folders.unpack_arrays(model.tables["weights"])
    other_weights = folders.pack_arrays({name: array * array.dtype.type(0.5) for name, array in weights.items()})

    def answers(tables, build=False):
        own = Model(model.details, tables)
        assert not build or own.network
        return oncorigin.predict(own, few).probabilities, "network" in vars(own)

    def check(tables, compiles):
        found, was_built = answers(tables)
        assert was_built == compiles
        np.testing.assert_allclose(found, answers(tables, build=True)[0], rtol=1e-3, atol=1e-6)

    check(model.tables, compiles=True)
    check({**model.tables, "weights": other_weights}, compiles=False)
    monkeypatch.setattr(stored_program, "_revision", lambda: b"after an upgrade")
    check(model.tables, compiles=True)
    check(model.tables, compiles=False)
