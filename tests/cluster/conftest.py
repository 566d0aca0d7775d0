from types import SimpleNamespace

import pytest

from tests.cluster.harness import TPP, TRAINING, rows, run


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    """The main job in-process, for the other ways of running it to agree with."""
    folder = tmp_path_factory.mktemp("local")
    events, model = folder / "events.csv", folder / "model.json"
    run(TPP, "generate", "--out", events, "--events", 20_000)
    run(TPP, "train", "links", events, "--out", model, *TRAINING)
    run(TPP, "score", model, events, "--out", folder / "scores")
    return SimpleNamespace(events=events, model=model, links=rows(folder / "scores/links"))
