"""The model file."""

import json
from dataclasses import replace
from pathlib import Path

import oracle
import pytest

import tpp_spark as tpp
from tpp_spark.learning.calibration import Calibration
from tpp_spark.learning.model import Recipe
from tpp_spark.learning.predictors import Tree, Trees

LINEAR = (Path(__file__).parents[1] / "released/models/links-tem+.json").read_text()


def altered(**changes):
    return replace(tpp.Model.from_json(LINEAR), **changes).to_json()


def with_tree(feature):
    tree = Tree(feature, [0.0] * len(feature), [0.0] * len(feature))
    return altered(predictor=Trees("boosted", [tree], 0.0))


REFUSED = {
    "empty": ("", "not whole JSON"),
    "truncated": (LINEAR[:-40], "not whole JSON"),
    "pickle": ("cos\nsystem\n(S'true'\ntR.", "not whole JSON"),
    "foreign": ('{"learner": {}}', "not a tpp-spark model"),
    "a digit changed": (LINEAR.replace('"weights":[', '"weights":[1,'), "checksum"),
    "newer": (LINEAR.replace('"format_version":1', '"format_version":99'), "Upgrade"),
    "other features": (altered(features=[Recipe("tce", 9, ["x"] * 9)]), "Upgrade"),
    "nested": ("[" * 10**6 + "]" * 10**6, "nested too deeply"),
    "falling calibration": (altered(calibration=Calibration([0, 1], [1, 0])), "doesn't increase"),
    "wrong kind": (altered(training=None), "wrong kind"),
    "feature out of range": (with_tree([99, -1, -1]), "malformed"),
    "child out of range": (with_tree([0, 0, -1]), "malformed"),
    "cycle": (with_tree([-1, 0, -1]), "malformed"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused(tmp_path, case):
    text, cause = REFUSED[case]
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(tpp.InputError, match=f"model.json: .*{cause}"):
        tpp.load_model(tmp_path / "model.json")


def test_a_model_of_calendar_time_refuses_steps():
    events = oracle.frame(None, [(1, 2, 5)])
    with pytest.raises(tpp.InputError, match="plain steps"):
        tpp.score(tpp.Model.from_json(LINEAR), events)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "model.json", "wb") as sparse:
        sparse.truncate(2**40)
    with pytest.raises(tpp.InputError, match="at most"):
        tpp.load_model(tmp_path / "model.json")


def test_saving_a_version_1_model_strips_its_sketch():
    saved = json.loads(tpp.Model.from_json(LINEAR).to_json())
    assert "sketch" in json.loads(LINEAR)["training"]
    assert saved["format_version"] == 2
    assert "sketch" not in saved["training"]
