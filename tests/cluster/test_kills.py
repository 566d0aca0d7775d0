"""The driver is killed while it replaces a result."""

import os
import signal

import pytest

from tests.cluster.harness import TPP, manifest, rows, run, started, wait_until

# What the run has printed, or what it has written, when it dies.
MOMENTS = [
    "census/.tpp-claim-*",
    "Starting Spark",
    "Reading events",
    "] Read ",
    "Writing profiles",
    ".census*/profiles/_temporary",
    ".census*/profiles/_temporary/**/part-*",
    ".census*/profiles/_SUCCESS",
    ".census*/summary.json",
    ".census*/manifest.json",
]
EARLIER, LATER = "2022-01-01", "2023-01-01"


@pytest.fixture(scope="module")
def rerun(local, tmp_path_factory):
    """The command that writes a result, its folder, and its rows by --as-of."""
    out = tmp_path_factory.mktemp("kills") / "census"
    command = [
        TPP,
        "census",
        local.events,
        "--out",
        out,
        "--overwrite",
        "--engine=spark",
        "--as-of",
    ]
    expected = {}
    for as_of in (LATER, EARLIER):
        run(*command, as_of)
        expected[as_of] = rows(out / "profiles")
    return command, out, expected


def has_come(moment, log, out):
    return moment in log.read_text() or any(out.parent.glob(moment))


def assert_whole(out, expected):
    told = manifest(out)
    assert {name: (out / name).stat().st_size for name in told["files"]} == told["files"]
    assert rows(out / "profiles") == expected[told["settings"]["as_of"]]


@pytest.mark.parametrize("moment", MOMENTS)
def test_the_earlier_result_survives_and_the_next_run_succeeds(rerun, moment, tmp_path):
    command, out, expected = rerun
    log, earlier = tmp_path / "driver.log", manifest(out)
    with started(*command, LATER, log=log) as driver:
        wait_until(lambda: has_come(moment, log, out) or manifest(out) != earlier, driver)
        driver.kill()  # Its JVM lives on for a while, as it would after the kernel's OOM killer.
        status = driver.wait()
        assert_whole(out, expected)
        # The last moments are so close to the swap that the kill may come after it.
        assert (status, manifest(out)) == (-signal.SIGKILL, earlier) or moment in MOMENTS[-2:]
        run(*command, EARLIER)
    assert_whole(out, {EARLIER: expected[EARLIER]})
    assert os.listdir(out.parent) == ["census"]
    assert sorted(os.listdir(out)) == ["manifest.json", "profiles", "summary.json"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_asked_to_stop_clears_up(rerun, stop, tmp_path):
    command, out, _ = rerun
    log, before = tmp_path / "driver.log", (manifest(out), sorted(out.parent.rglob("*")))
    with started(*command, LATER, log=log) as driver:
        wait_until(lambda: any(out.parent.glob(".census*/profiles/_temporary")), driver)
        driver.send_signal(stop)
        assert driver.wait() == 128 + stop
    assert "Traceback" not in log.read_text()
    assert (manifest(out), sorted(out.parent.rglob("*"))) == before


def test_a_second_run_on_the_same_output_is_refused(rerun, tmp_path):
    command, out, expected = rerun
    log = tmp_path / "first.log"
    with started(*command, EARLIER, log=log) as first:
        wait_until(lambda: "Starting Spark" in log.read_text(), first)
        assert "Another run is writing" in run(*command, LATER, status=2)
        assert first.wait() == 0
    assert_whole(out, {EARLIER: expected[EARLIER]})


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_in_process_run_that_is_stopped_loses_nothing(local, stop, tmp_path):
    events, out, log = tmp_path / "events.parquet", tmp_path / "out/links", tmp_path / "log"
    run(TPP, "generate", "--events", 5_000_000, "--out", events)
    small = [TPP, "score", local.model, local.events, "--out", out, "--overwrite"]
    run(*small)
    before = manifest(out)
    with started(TPP, "score", local.model, events, "--out", out, "--overwrite", log=log) as driver:
        wait_until(lambda: "Writing links" in log.read_text(), driver)
        driver.send_signal(stop)
        assert driver.wait() in (128 + stop, -signal.SIGKILL)
    assert "Traceback" not in log.read_text()
    assert (manifest(out), rows(out / "links")) == (before, local.links)
    run(*small)
    assert os.listdir(out.parent) == ["links"]


def test_a_run_in_another_container_leaves_a_live_claim_alone(rerun, tmp_path):
    command, out, expected = rerun
    log = tmp_path / "first.log"
    with started(*command, EARLIER, log=log) as first:
        wait_until(lambda: "Starting Spark" in log.read_text(), first)
        contained = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
        assert "Another run is writing" in run(*contained, *command, LATER, status=2)
        assert first.wait() == 0
    assert_whole(out, {EARLIER: expected[EARLIER]})
