"""Each command from arguments to files, on the suite's session."""

import csv
import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from tpp_spark import api
from tpp_spark.runtime.errors import InputError

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture
def five_nodes(tmp_path):
    path = tmp_path / "five.csv"
    path.write_text("src,dst,time\n0,1,1\n0,2,2\n1,2,3\n2,3,3\n3,4,3\n4,4,3\n")
    return path


def read(path):
    return json.loads(Path(path).read_text())


def test_census_takes_a_config_and_is_written_once(cli, five_nodes):
    Path("run.toml").write_text('out = "elsewhere"\nformat = "csv"\nas_of = 2\n')
    command = ["census", five_nodes, "--config", "run.toml", "--out", "out", "--as-of", 4]
    printed = cli(*command, "--conf", "spark.hadoop.some.secret=hunter22")
    assert "Read 5 events" in printed.err
    assert "5 nodes and 5 edges" in printed.out
    assert Path("out/profiles.csv").read_text().splitlines()[:2] == [
        "id,degree,p1,p2,p3,p4,p5",
        "0,2,3,1,1,0,1",
    ]
    assert read("out/summary.json")["triads"] == [0, 6, 3, 1]
    manifest = read("out/manifest.json")
    assert (manifest["rows"], manifest["read"]["self_loops"]) == ({"profiles": 5}, 1)
    assert "hunter22" not in str(manifest)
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


@pytest.mark.parametrize(("kind", "status"), [(InputError, 2), (LookupError, 1)])
def test_an_error_on_an_executor(cli, spark, five_nodes, monkeypatch, kind, status):
    def fail(batches):
        yield from batches
        raise kind("Too large; raise --blocks. Key hunter22.")

    failing = SimpleNamespace(profiles=spark.range(1).mapInArrow(fail, "id long"))
    monkeypatch.setattr(api, "census", lambda *_, **__: failing)
    printed = cli(
        "census", five_nodes, "--out", "out", "--conf", "a.secret=hunter22", status=status
    )
    assert printed.err.endswith("Too large; raise --blocks. Key (hidden).\n")
    assert "hunter22" not in printed.err
    assert ("Traceback" in printed.err) == (status == 1)
    assert not Path("out").exists()
