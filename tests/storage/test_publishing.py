import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tpp_spark.errors import AlreadyDone, InputError
from tpp_spark.progress import note, record
from tpp_spark.storage import files, lock, work_folder
from tpp_spark.storage.manifest import Input, Run
from tpp_spark.storage.result_file import publish_file
from tpp_spark.storage.result_folder import publish_folder


@pytest.fixture
def events(tmp_path):
    path = tmp_path / "input" / "events.csv"
    files.write_text(path, "1,2,3\n")
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results" / "today"


@pytest.fixture(params=["exchange", "file by file"])
def either_swap(request, monkeypatch):
    if request.param == "file by file":
        monkeypatch.setattr(work_folder, "can_exchange", lambda _: False)


def run_on(events, top_k=1):
    return Run("score", {"top_k": top_k}, {"events": Input.at(str(events))})


def publish(out, events, top_k=1, **options):
    with publish_folder(str(out), run_on(events, top_k), **options) as result:
        result.write_json("summary.json", top_k)
        result.write_text(f"links/part-{top_k}", "rows")
        result.write_text(f"table{top_k}/part", "rows")


def publish_model(out, events, top_k=1, **options):
    with publish_file(str(out), run_on(events, top_k), **options) as draft:
        files.write_text(draft, str(top_k))


def everything(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


def assert_holds(out, top_k):
    parts = {"links", f"links/part-{top_k}", f"table{top_k}", f"table{top_k}/part"}
    assert everything(out) == {"manifest.json", "summary.json"} | parts
    assert json.loads((out / "summary.json").read_text()) == top_k
    assert json.loads((out / "manifest.json").read_text())["settings"] == {"top_k": top_k}
    assert os.listdir(out.parent) == [out.name]


def test_the_manifest_comes_last_and_tells_of_the_run(out, events):
    with publish_folder(str(out), run_on(events)) as result:
        result.write_json("summary.json", {"rate": float("nan"), "triads": 2**70})
        record("read", {"rows": 1})
        note("careful")
        assert [name for name in os.listdir(out) if not name.startswith(".tpp-")] == []
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["read"], manifest["notes"]) == ({"rows": 1}, ["careful"])
    assert manifest["inputs"]["events"]["bytes"] == 6
    assert json.loads((out / "summary.json").read_text()) == {"rate": None, "triads": 2**70}


@pytest.mark.parametrize("write", [publish, publish_model])
def test_a_result_is_written_once(write, out, events):
    write(out, events)
    with pytest.raises(AlreadyDone):
        write(out, events)
    with pytest.raises(InputError, match=r"another `top_k`.*`overwrite`"):
        write(out, events, top_k=2)
    events.write_text("1,2,3\n2,3,4\n")
    with pytest.raises(InputError, match="input has changed"):
        write(out, events)
    write(out, events, overwrite=True)
    with pytest.raises(AlreadyDone):
        write(out, events)


def test_a_damaged_result_is_not_up_to_date(out, events):
    publish(out, events)
    (out / "links" / "part-1").unlink()
    with pytest.raises(InputError, match="missing"):
        publish(out, events)


@pytest.mark.usefixtures("either_swap")
def test_overwrite_replaces_everything_or_nothing(out, events):
    publish(out, events)
    out.chmod(0o750)
    with (
        pytest.raises(ZeroDivisionError),
        publish_folder(str(out), run_on(events), overwrite=True) as result,
    ):
        result.write_json("summary.json", 1 / result.rows.get("links", 0))
    assert_holds(out, 1)
    publish(out, events, top_k=2, overwrite=True)
    assert_holds(out, 2)
    assert out.stat().st_mode & 0o777 == 0o750


@pytest.mark.usefixtures("either_swap")
def test_a_kill_at_any_file_operation_leaves_a_whole_result_to_the_next_run(out, events):
    def overwrite_until(last):
        operations = itertools.count()

        def fatal(operation):
            return lambda *paths: os._exit(9) if next(operations) >= last else operation(*paths)

        files.move, files.delete = fatal(files.move), fatal(files.delete)
        publish(out, events, top_k=2, overwrite=True)

    survivors = []
    for last in itertools.count():
        publish(out, events, overwrite=True)
        if (child := os.fork()) == 0:
            try:
                overwrite_until(last)
            finally:
                os._exit(0)
        was_killed = os.waitpid(child, 0)[1] != 0
        if work_folder.can_exchange(files.real(out)):
            assert (out / "manifest.json").exists()
        with pytest.raises(InputError, match="already holds a result"):
            publish(out, events, top_k=3)
        survivors.append(json.loads((out / "summary.json").read_text()))
        assert_holds(out, survivors[-1])
        if not was_killed:
            break
    assert survivors == sorted(survivors)
    assert (survivors[0], survivors[-1]) == (1, 2)


def test_a_failed_first_run_leaves_no_folder(out, events):
    with pytest.raises(KeyboardInterrupt), publish_folder(str(out), run_on(events)):
        raise KeyboardInterrupt
    assert not out.exists()


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", ".git/HEAD", "links/mine.txt", "manifest.json"])
def test_other_peoples_files_are_never_touched(out, events, name, finished):
    if finished:
        publish(out, events)
    files.write_text(out / name, '{"name": "my web app"}')
    before = everything(out.parent)
    with pytest.raises(InputError, match="not a result of tpp"):
        publish(out, events, overwrite=True)
    assert everything(out.parent) == before


@pytest.mark.parametrize("write", [publish, publish_model])
def test_the_output_may_not_overlap_the_input(write, events, tmp_path):
    (tmp_path / "link").symlink_to(events.parent)
    pairs = [(events, events), (tmp_path / "link", events), (events.parent / "new", events.parent)]
    for out, source in pairs:
        with pytest.raises(InputError, match="overlaps the input"):
            write(out, source, overwrite=True)
    assert everything(events.parent) == {"events.csv"}


def test_a_file_is_replaced_only_if_it_is_ours(out, events):
    publish_model(out, events)
    out.write_text("my thesis")
    with pytest.raises(InputError, match="never replaced"):
        publish_model(out, events, overwrite=True)
    publish_model(out, events, top_k=2, overwrite=True, is_ours=lambda _: True)
    assert out.read_text() == "2"
    assert everything(out.parent) == {"today", ".today.tpp-manifest.json"}


def test_a_second_run_is_turned_away(out, events, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.05)
    with publish_folder(str(out), run_on(events)), pytest.raises(InputError, match="Another run"):
        publish(out, events, top_k=2, overwrite=True)
    assert everything(out) == {"manifest.json"}


def test_runs_that_start_together_do_not_mix(out, events):
    with ThreadPoolExecutor(4) as pool:
        runs = {top_k: pool.submit(publish, out, events, top_k) for top_k in range(4)}
    (winner,) = [top_k for top_k, run in runs.items() if run.exception() is None]
    assert_holds(out, winner)


def test_a_stalled_run_gives_way_and_cannot_publish_later(out, events, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 600)
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 0.01)
    with pytest.raises(InputError, match="Another run"), publish_folder(str(out), run_on(events)):
        publish(out, events, top_k=2)
    assert_holds(out, 2)


def test_a_checkpoint_lasts_until_its_run_finishes_or_another_begins(out, events):
    def interrupted(top_k):
        with publish_folder(str(out), run_on(events, top_k)) as result:
            done = len(files.children(result.checkpoint))
            files.write_text(f"{result.checkpoint}/{done}", "")
            raise TimeoutError(f"resumed after {done}")

    for top_k, done in [(1, 0), (1, 1), (2, 0), (1, 0)]:
        with pytest.raises(TimeoutError, match=f"after {done}"):
            interrupted(top_k)
    publish(out, events)
    assert_holds(out, 1)


def test_a_view_is_never_taken_to_be_unchanged(spark, cli):
    spark.range(3).selectExpr("id AS src", "9 AS dst").createOrReplaceTempView("published_view")
    cli("census", "table:published_view", "--out", "out")
    assert "no telling" in cli("census", "table:published_view", "--out", "out", status=2).err
