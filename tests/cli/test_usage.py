"""What the command line settles before Spark starts."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from tpp_spark.cli import terminal
from tpp_spark.cli.config import settings_for
from tpp_spark.cli.job import Job
from tpp_spark.cli.main import app
from tpp_spark.engine.spark import session
from tpp_spark.errors import InputError

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = typer.main.get_command(app).commands
KNOWN = {name: {option.name for option in command.params} for name, command in COMMANDS.items()}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_a_job_whose_help_loads_nothing_heavy(name):
    command = [sys.executable, "-X", "importtime", ROOT / "jobs" / f"{name}.py", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"Usage: tpp {name}" in done.stdout
    assert f"Examples\n  tpp {name}" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numba", "numpy", "pandas", "py4j", "pyarrow", "pyspark"})


def test_every_option_is_documented():
    page = (ROOT / "docs" / "commands.md").read_text()
    flags = {flag for command in COMMANDS.values() for one in command.params for flag in one.opts}
    assert [flag for flag in flags if flag.startswith("--") and f"`{flag}" not in page] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("census absent.csv --out out", "absent.csv"),
        ("census events.csv", "--out"),
        ("census events.csv --out mine", "not a result of tpp"),
        ("census events.csv --out events.csv --overwrite", "overlaps the input"),
        ("census events.csv --out out --as-of yesterday", "not a time"),
        ("census events.csv --out out --window 3q", "not a duration"),
        ("census events.csv --out out --blocks 0", "--blocks"),
        ("census events.csv --out out --engine in-process --verify", "calls GraphFrames"),
        ("census events.csv --out out --engine in-process --master yarn", "--master and --conf"),
        ("census table:mails --out out --engine in-process", "not a local file"),
        ("census events.csv --out out --conf memory", "key=value"),
        ("census events.csv --out out --config absent.toml", "absent.toml"),
        ("census events.csv --out out --config events.csv", "as TOML"),
        ("evolution events.csv --out out --period 0", "positive"),
        ("evaluate links events.csv --out out --horizon 1 --methods cn,magic", "magic"),
        ("train links events.csv --out mine/notes.txt --horizon 1 --overwrite", "never replaced"),
        ("score mine/notes.txt events.csv --out out", "model"),
        ("generate --out made.csv --events 9 --format parquet", "contradicts"),
    ],
)
def test_mistakes_are_named_before_spark_starts(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.delattr(session, "start_session")
    (tmp_path / "events.csv").write_text("1,2,3\n")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("keep")
    before = sorted(tmp_path.rglob("*"))
    assert cause in cli(*arguments.split(), status=2).err
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("command", "size", "small"),
    [("census", 2**27, True), ("census", 2**28, False), ("features", 9, False)],
)
def test_only_a_small_job_gets_a_light_jvm(tmp_path, monkeypatch, command, size, small):
    started = {}
    monkeypatch.setattr(session, "start_session", lambda _, **how: started.update(how))
    monkeypatch.setattr(session, "has_site_settings", lambda *_: False)
    with (events := tmp_path / "events.csv").open("wb") as file:
        file.truncate(size)
    options = dict.fromkeys(("master", "blocks", "threads")) | {"engine": "spark"}
    job = Job(command, options | {"events": str(events)}, {}, tmp_path / "log")
    job.inputs()
    job.engine._start()
    assert started["small_data"] == small


def test_a_commands_table_wins_over_the_top_level_of_a_config(capsys):
    document = """
        as-of = 2024-01-31
        horizon = 1
        explain = true
        columns = { src = "from", dst = "to" }
        conf.spark.ui.enabled = true
        [evaluate]
        horizon = "2w"
        methods = ["cn", "aa"]
        conf = ["spark.a=1"]
    """
    assert settings_for("evaluate", tomllib.loads(document), KNOWN) == {
        "as_of": "2024-01-31",
        "horizon": "2w",
        "methods": "cn,aa",
        "columns": "src=from,dst=to",
        "conf": ["spark.ui.enabled=true", "spark.a=1"],
    }
    assert "does not use explain" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("document", "message"),
    [({"horizn": 1}, "Did you mean 'horizon'"), ({"score": {"folds": 2}}, r"'folds' in \[score\]")],
)
def test_unknown_settings_are_refused(document, message):
    with pytest.raises(InputError, match=message):
        settings_for("train", document, KNOWN)


@pytest.mark.parametrize("name", ["demo.toml", "nightly.toml"])
def test_the_shipped_configs_are_valid(name):
    document = tomllib.loads((ROOT / "conf" / name).read_text())
    assert "top_k" in settings_for("score", document, KNOWN)


def test_ids_stay_text_in_the_terminal(capsys):
    terminal.table("Ids", ["id"], [["[red]x[/red] :smile:"], ["\x1b[2J\x9b\u202e\nnext"], ["Zoë"]])
    shown = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert shown[-3:] == ["[red]x[/red] :smile:", r"\x1b[2J\x9b\u202e\nnext", "Zoë"]


def test_a_status_file_tells_how_a_run_ended(cli, monkeypatch):
    def ended(*arguments, status):
        cli("generate", "--out", "e.csv", *arguments, "--status-file=s.json", status=status)
        printed = cli("status", "s.json", status=status)
        return printed.out + printed.err

    assert "did not end" in cli("status", "s.json", status=1).err
    assert "Done" in ended("--events", 9, status=0)
    assert "up to date" in ended("--events", 9, status=0)
    assert "--overwrite" in ended("--events", 10, status=2)
    assert "usage" in ended("--no-such-option", status=2)
    monkeypatch.setattr("tpp_spark.events.generator.generate", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in ended("--events", 10, "--overwrite", status=1)
    assert "never replaced" in cli("inspect", "e.csv", "--status-file", "e.csv").err
    assert "not a status file" in cli("status", "e.csv", status=2).err
