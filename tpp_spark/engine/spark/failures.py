"""Spark failures that the input caused, as the errors that they are in-process."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from tpp_spark.errors import InputError

# Spark hands back a task's exception as the text of its traceback.
_INPUT_ERROR = re.compile(
    r"\.errors\.InputError: (.+?)(?=\n\s*\n|\n\s+at |\s+SQLSTATE|\s*\Z)", re.S
)

#: What Spark's own readers say of bad files, and what to tell the user.
_BAD_FILES = {
    r"Unexpected end of (input )?stream|ZipException|incorrect (header|data) check"
    r"|not a gzip file|invalid (distance|block|code|stored|literal)|gzip stream": (
        "is damaged or cut short. Fetch or export it again."
    ),
    r"not a Parquet file|CANNOT_READ_FILE_FOOTER|Could not read footer": (
        "is not whole Parquet. Fetch it again, or leave other files out with a glob."
    ),
    r"TIMESTAMP\(NANOS": (
        "holds nanosecond timestamps, which this Spark reads only with "
        "spark.sql.legacy.parquet.nanosAsLong=true."
    ),
    r"SchemaColumnConvertNotSupported|PARQUET_COLUMN_DATA_TYPE_MISMATCH": (
        "has other column types than the rest of the input. Write all files with one schema."
    ),
}


@contextmanager
def explained_failures() -> Iterator[None]:
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        text = str(error)
        if ours := _INPUT_ERROR.search(text):
            raise InputError(ours[1]) from None
        advice = next((say for sign, say in _BAD_FILES.items() if re.search(sign, text)), None)
        if advice is None:
            raise
        named = re.search(r"reading file (\S+://\S+?)\.?\s", text)
        raise InputError(f"{named[1] if named else 'The input'} {advice}") from None
