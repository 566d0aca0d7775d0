"""Each command from arguments to files, on both engines."""

import csv
import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tpp_spark.engine.parcels import Rows
from tpp_spark.errors import InputError
from tpp_spark.triads import census


@pytest.fixture
def cli(cli, engine):
    return lambda *arguments, **how: cli(*arguments, "--engine", engine.name, **how)


@pytest.fixture
def five_nodes(tmp_path):
    path = tmp_path / "five.csv"
    path.write_text("src,dst,time\n0,1,1\n0,2,2\n1,2,3\n2,3,3\n3,4,3\n4,4,3\n")
    return path


def read(path):
    return json.loads(Path(path).read_text())


def test_census_takes_a_config_and_is_written_once(cli, engine, five_nodes):
    Path("run.toml").write_text('out = "elsewhere"\nformat = "csv"\nas_of = 2\n')
    command = ["census", five_nodes, "--config", "run.toml", "--out", "out", "--as-of", 4]
    printed = cli(*command)
    assert "Read 5 events" in printed.err
    assert "5 nodes and 5 edges" in printed.out
    assert Path("out/profiles.csv").read_text().splitlines()[:2] == [
        "id,degree,p1,p2,p3,p4,p5",
        "0,2,3,1,1,0,1",
    ]
    assert read("out/summary.json")["triads"] == [0, 6, 3, 1]
    manifest = read("out/manifest.json")
    assert (manifest["rows"], manifest["read"]["self_loops"]) == ({"profiles": 5}, 1)
    assert manifest["engine"] == engine.name
    assert "up to date" in cli(*command, "--blocks", 2, "--seed", 5).out
    assert "another --window" in cli(*command, "--window", 1, status=2).err


def test_evolution_and_influence(cli, five_nodes):
    cli("evolution", five_nodes, "--out", "evolution", "--period", 1)
    assert read("evolution/tem.json")["windows"][-1]["counts"][2] == [0, 0, 0, 1]
    cli("influence", five_nodes, "--out", "influence")
    assert read("influence/manifest.json")["rows"].keys() == {"nodes", "pairs", "events"}


def test_from_a_generated_network_to_predictions(cli):
    cli("generate", "--out", "events.csv.gz", "--events", 5000, "--seed", 3)
    assert json.loads(cli("inspect", "events.csv.gz", "--json").out)["events"] == 5000
    suggested = shlex.split(cli("inspect", "events.csv.gz").out.splitlines()[-1])
    assert suggested[:3] == ["tpp", "evaluate", "links"]
    printed = cli(*suggested[1:], "--methods", "cn,tem", "--out", "evaluation")
    (fold,) = read("evaluation/metrics.json")["folds"]
    assert fold["methods"].keys() == {"cn", "tem"}
    assert f"{fold['methods']['cn']['aupr']:.4g}" in printed.out

    training = ["train", "links", "events.csv.gz", "--out", "model.json", "--horizon", "3mo"]
    cli(*training, "--method", "aa")
    assert "up to date" in cli(*training, "--method", "aa").out
    Path("ids.txt").write_text("1\n2\n")
    printed = cli(
        "score",
        "model.json",
        "events.csv.gz",
        "--out",
        "scores",
        "--nodes",
        "ids.txt",
        "--top-k",
        2,
    )
    links = pq.read_table("scores/links").to_pylist()
    assert sorted((row["src"], row["rank"]) for row in links) == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert f"{max(row['score'] for row in links):.4g}" in printed.out


def test_prominence_and_features(cli):
    cli("generate", "--out", "events.parquet", "--events", 5000)
    task = ["prominence", "events.parquet", "--horizon", "6mo"]
    cli("train", *task, "--out", "model.json", "--method", "degree")
    cli("score", "model.json", "events.parquet", "--out", "scores", "--format", "csv")
    with open("scores/nodes.csv") as text:
        scores = [float(row["score"]) for row in csv.DictReader(text)]
    assert scores == sorted(scores, reverse=True) != []
    cli("features", *task, "--out", "table", "--methods", "tpp")
    assert {"id", "label", "p5"} <= set(pq.read_table("table/features").column_names)


def test_predict_writes_what_train_and_score_would(cli):
    cli("generate", "--out", "events.csv", "--events", 3000)
    printed = cli("predict", "links", "events.csv", "--out", "all", "--format", "csv")
    assert "The horizon is 3mo" in printed.err
    assert "How well it did from 2023-09-30" in printed.out
    assert read("all/metrics.json")["folds"][0]["methods"].keys() >= {"temporal", "aa"}
    assert Path("all/report.html").exists()
    cli("train", "links", "events.csv", "--out", "model.json", "--horizon", "3mo")
    cli("score", "model.json", "events.csv", "--out", "scores", "--format", "csv")
    assert read("all/model.json") == read("model.json")
    assert Path("all/links.csv").read_text() == Path("scores/links.csv").read_text()


def test_an_empty_result_says_why(cli):
    Path("pairs.csv").write_text("src,dst,time\n1,2,1\n3,4,2\n5,6,3\n1,2,4\n")
    cli("train", "links", "pairs.csv", "--out", "links.json", "--horizon", 1, "--method", "cn")
    cli(
        "train",
        "prominence",
        "pairs.csv",
        "--out",
        "stars.json",
        "--horizon",
        1,
        "--method",
        "degree",
    )
    for command, why in {
        "score links.json pairs.csv": "no two unlinked nodes have a common neighbour",
        "score stars.json pairs.csv": "no node arrived in the 1 before 5",
        "features links pairs.csv --horizon 1 --methods cn": "no two unlinked nodes",
        "census pairs.csv --as-of 9 --window 1": "--window before the cutoff holds no events",
        "influence pairs.csv": "no triangle",
    }.items():
        assert why in cli(*command.split(), "--out", "out", "--overwrite").err
        assert why in str(read("out/manifest.json")["notes"])


@pytest.mark.parametrize(("kind", "status"), [(InputError, 2), (LookupError, 1)])
def test_an_error_in_a_task(cli, engine, five_nodes, monkeypatch, kind, status):
    def fail(_):
        raise kind("Too large; raise `blocks`. See ?token=hunter22")

    failing = SimpleNamespace(
        profiles=Rows(engine.tasks([0]).map(fail), pa.schema({"id": "int64"}))
    )
    monkeypatch.setattr(census, "census", lambda *_: failing)
    printed = cli("census", five_nodes, "--out", "out", status=status)
    assert printed.err.endswith(". See ?token=(hidden)\n")
    assert "hunter22" not in printed.err
    assert ("raise --blocks" if status == 2 else "Traceback") in printed.err
    assert not Path("out").exists()
