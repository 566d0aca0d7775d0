"""`tpp` installed away from the checkout, not activated, and cut off from the network."""

import os

import pytest

from tests.cluster import harness
from tests.cluster.harness import DIST, ROOT, TPP, TRAINING, rows, run

# A network namespace of its own, with loopback and nothing else.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_from_an_install(origin, local, tmp_path):
    source = next(DIST.glob("*.whl")) if origin == "wheel" else f"git+file://{ROOT}"
    tpp = harness.new_environment(tmp_path / "venv", source) / "tpp"
    decoys = tmp_path / "decoys"
    decoys.mkdir()
    for name in ("python", "python3"):
        (decoys / name).write_text("#!/bin/sh\necho 'the wrong Python' >&2\nexit 1\n")
        (decoys / name).chmod(0o755)
    others = [part for part in os.environ["PATH"].split(os.pathsep) if part != str(TPP.parent)]
    options = {
        "env": harness.environment(PATH=os.pathsep.join([str(decoys), *others])),
        "cwd": tmp_path,
    }
    run(
        tpp,
        "predict",
        "links",
        local.events,
        "--out",
        "spark",
        *TRAINING,
        "--engine=spark",
        **options,
    )
    assert rows(tmp_path / "spark/links") == local.links
    options["env"] |= {"PATH": str(decoys), "JAVA_HOME": str(decoys)}  # No Java either.
    run(tpp, "predict", "links", local.events, "--out", "here", *TRAINING, **options)
    assert rows(tmp_path / "here/links") == local.links


def test_without_the_jar_or_a_network(local, tmp_path):
    nowhere = f'<filesystem name="central"><artifact pattern="{tmp_path}/[artifact]"/></filesystem>'
    no_jars = {
        "spark.jars.ivy": tmp_path / "ivy",
        "spark.jars.ivySettings": harness.ivy_settings(tmp_path, nowhere),
    }

    def tpp(*arguments, status=0):
        return run(
            *OFFLINE, TPP, *arguments, *harness.conf_flags(no_jars), status=status, cwd=tmp_path
        )

    tpp("census", local.events, "--out", "census")
    tpp("evolution", local.events, "--out", "evolution", "--period", "6mo")
    tpp(
        "evaluate", "links", local.events, "--out", "links", *TRAINING, "--methods", "tem+,temporal"
    )
    tpp(
        "evaluate",
        "prominence",
        local.events,
        "--out",
        "nodes",
        "--horizon",
        "6mo",
        "--methods",
        "tpp+,temporal",
    )
    tpp("score", local.model, local.events, "--out", "scores")
    assert rows(tmp_path / "scores/links") == local.links
    printed = tpp("census", local.events, "--out", "verified", "--verify", status=2)
    assert "--packages io.graphframes:graphframes-spark" in printed
    assert "Traceback" not in printed
