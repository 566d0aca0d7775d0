from pathlib import Path

import pytest

from tpp_spark.errors import InputError
from tpp_spark.storage import files


@pytest.fixture
def logs(tmp_path):
    for name in ["a.csv", "b.csv", "c.txt", "_SUCCESS", ".a.csv.crc", "more/d.csv", "_tmp/e.csv"]:
        files.write_text(tmp_path / name, name)
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("", ["a.csv", "b.csv", "c.txt", "more/d.csv"]),
        ("a.csv", ["a.csv"]),
        ("*.csv", ["a.csv", "b.csv"]),
        ("*/?.csv", ["more/d.csv"]),
        ("[^a].*", ["b.csv", "c.txt"]),
        ("{a.csv,more,absent}", ["a.csv", "more/d.csv"]),
        ("absent", []),
    ],
)
def test_listing(logs, pattern, expected):
    found = files.list_files(logs / pattern)
    assert [file.uri for file in found] == [f"file://{logs}/{name}" for name in expected]
    assert [file.size for file in found] == [len(name) for name in expected]


@pytest.mark.parametrize("name", ["plain.txt", "a b%20c.txt", "copy[1].txt", "köln #1.txt"])
def test_spark_opens_the_file_that_we_wrote(spark, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    files.write_text(name, "hello")
    assert files.children(tmp_path) == [name]
    assert spark.read.text(files.literal(name)).first().value == "hello"


@pytest.mark.parametrize("prefix", ["", "file:", "file://", "file://localhost"])
def test_spellings_of_a_local_path(prefix):
    assert files.resolve(f"{prefix}/data/x/../log/") == "file:///data/log"


def test_a_failed_write_keeps_the_old_file(tmp_path):
    files.write_text(tmp_path / "model", "old")
    with pytest.raises(UnicodeEncodeError):
        files.write_text(tmp_path / "model", "\ud800")
    assert files.children(tmp_path) == ["model"]
    assert files.read_bytes(tmp_path / "model") == b"old"


def test_deleting_a_link_spares_its_target(logs):
    Path(logs, "link").symlink_to(logs / "more")
    files.delete(logs / "link")
    assert "link" not in files.children(logs)
    assert files.children(logs / "more") == ["d.csv"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/absent/file", "does not exist"),
        ("", "empty"),
        ("gopher://localhost/a", "Cannot read gopher"),
    ],
)
def test_unreadable_paths(path, cause):
    with pytest.raises(InputError, match=cause):
        files.read_bytes(path)


def test_credentials_in_a_path_are_refused_and_not_repeated():
    with pytest.raises(InputError) as refusal:
        files.resolve("s3a://key:se/cret@bucket/log")
    assert "cret@" not in str(refusal.value)
