"""What version 0.1.0 stored: models with the rows that they scored, and result folders.

Never make these files again: they stand for the ones that users hold. `events.csv` is
`tpp generate --events 3000 --seed 7`.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import tpp_spark as tpp
from tpp_spark.storage.manifest import Input

HERE = Path(__file__).parent
EVENTS = HERE / "events.csv"
MODELS = sorted(HERE.glob("models/*.json"))


def test_every_kind_of_predictor_is_stored_for_both_tasks():
    stored = [json.loads(path.read_text()) for path in MODELS]
    kinds = {(one["task"], one["predictor"] and one["predictor"]["kind"]) for one in stored}
    assert {task for task, _ in kinds} == {"links", "prominence"}
    assert {kind for _, kind in kinds} == {None, "linear", "forest", "boosted", "blend"}


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_stored_model_gives_the_rows_that_it_gave(session, path):
    model, expected = tpp.load_model(path), pd.read_csv(path.with_suffix(".csv"))
    assert tpp.Model.from_json(model.to_json()) == model
    options = {"top_k": 2} if model.task == "links" else {}
    if tpp.needs_graphframes(model) and not session:
        pytest.skip("only Spark has GraphFrames")
    with tpp.cache_scope():
        found = tpp.score(model, tpp.read_events(EVENTS, spark=session), **options)
        found = found.toPandas() if session else found
    found = found.sort_values([name for name in ("src", "rank") if name in found])
    assert found.drop(columns="score").values.tolist() == (
        expected.drop(columns="score").values.tolist()
    )
    assert found.score.tolist() == pytest.approx(expected.score.tolist(), rel=1e-5)


@pytest.mark.parametrize(
    ("manifest", "command"),
    [
        ("census/manifest.json", "census events.csv --out census --format csv"),
        (
            "links/manifest.json",
            "score links-aa.json events.csv --out links --format csv --as-of 2020-06-01",
        ),
        ("nodes/manifest.json", "score prominence-degree.json events.csv --out nodes --format csv"),
        (
            ".model.json.tpp-manifest.json",
            "train links events.csv --out model.json --horizon 6mo --method aa",
        ),
    ],
)
def test_a_stored_result_is_still_finished(cli, manifest, command):
    shutil.copytree(HERE / "results", ".", dirs_exist_ok=True)
    told = json.loads(Path(manifest).read_text())
    # A manifest knows its inputs by place and time of change, which a checkout doesn't keep.
    for role, source in told["inputs"].items():
        name = source["source"].removeprefix("file:///data/")
        told["inputs"][role] = Input.at(shutil.copy(HERE / name, ".")).summary()
    Path(manifest).write_text(json.dumps(told))
    assert "up to date" in cli(*command.split()).out
