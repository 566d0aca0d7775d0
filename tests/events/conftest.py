import pytest

import tpp_spark as tpp
from tpp_spark.cli.flags import as_flags
from tpp_spark.cli.main import app  # noqa: F401  The commands declare which settings are flags.


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file and read it, with messages as the command line shows them."""

    def read(content, name="events.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            return tpp.read_events(path, **options)
        except tpp.InputError as error:
            raise tpp.InputError(as_flags(str(error))) from None

    return read


@pytest.fixture
def rows():
    """A log's events as sorted tuples, with times as users see them."""

    def rows(log):
        found = sorted(
            tuple(row.values()) for part in log.events.collect() for row in part.to_pylist()
        )
        return [(*row[:2], log.axis.label(row[2])) for row in found] if log.axis else found

    return rows
