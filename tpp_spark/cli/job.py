"""One run of a command: its Spark session, its inputs and its output."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pyspark.sql import SparkSession

from tpp_spark.events.log import EventLog
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.reading import read_events
from tpp_spark.runtime import session
from tpp_spark.runtime.caching import cache_scope
from tpp_spark.runtime.manifest import Input, Run
from tpp_spark.runtime.progress import journal, log, record, step
from tpp_spark.runtime.publishing import Result, publish_folder
from tpp_spark.runtime.single_file import publish_file

# Options that decide how or where a result is made, but not what it holds.
NOT_SETTINGS = {"blocks", "conf", "config", "master", "max_cells", "out", "overwrite"}
INPUTS = ("model", "events", "nodes")
SMALL_LOG_BYTES = 8 << 20

Draft = TypeVar("Draft")


class Job:
    """Starts Spark as late as it can, so that mistakes and finished results cost no JVM."""

    def __init__(
        self, command: str, options: Mapping[str, Any], conf: Mapping[str, str], log_file: Path
    ) -> None:
        self.command, self.options, self.conf, self.log_file = command, options, conf, log_file
        self.blocks: int | None = options["blocks"]
        self.with_graphframes = self._has_small_log = False
        self.sources = {role: path for role in INPUTS if isinstance(path := options.get(role), str)}
        self._spark: SparkSession | None = None
        self._is_own_session = SparkSession.getActiveSession() is None

    @property
    def spark(self) -> SparkSession:
        if self._spark is None:
            # These make a row for each pair or two-path, however small the log.
            works_on_rows = self.with_graphframes or self.command == "features"
            with step("Starting Spark"):
                self._spark = session.start_session(
                    f"tpp {self.command}",
                    master=self.options["master"],
                    conf=self.conf,
                    with_graphframes=self.with_graphframes,
                    small_data=self._has_small_log and not works_on_rows,
                    log_file=self.log_file,
                )
            record("spark", session.describe(self._spark))
        return self._spark

    def reach_files(self) -> None:
        """Start Spark now if its settings may have a say in where our paths lead."""
        paths = [*self.sources.values(), self.options.get("out", "")]
        if any(":" in path for path in paths) or session.has_site_settings(
            self.options["master"], self.conf
        ):
            _ = self.spark

    def inputs(self) -> dict[str, Input]:
        self.reach_files()
        found = {role: Input.at(source) for role, source in self.sources.items()}
        self._has_small_log = "events" in found and 0 < found["events"].size < SMALL_LOG_BYTES
        return found

    def read(self, options: ReadOptions) -> EventLog:
        """Read the command's events, and say what was understood."""
        spark = self.spark
        with step("Reading events"):
            events = read_events(spark, self.sources["events"], options)
        record("read", events.summary())
        log.info("Read %s", events.describe(), extra={"keep": True})
        return events

    def folder(self) -> AbstractContextManager[Result]:
        """Publish at --out what the block writes to the result."""
        table_format = self.options.get("format", "parquet")
        return self._publishing(publish_folder, table_format=table_format)

    def file(self, **how: Any) -> AbstractContextManager[str]:
        """Publish at --out the file that the block writes to the URI that it is given."""
        return self._publishing(publish_file, **how)

    def write_report(self, result: Result, page: Callable[[str, list[str]], Any]) -> None:
        """`page` gets the events' name, without a path that may hold secrets, and the notes."""
        with journal() as told, step("Drawing the report"):
            name = self.sources["events"].rstrip("/").rpartition("/")[2]
            result.write_text("report.html", page(name, told.notes).html())

    def tasks_done(self) -> str:
        """How far the running stages are, for the progress line."""
        with suppress(Exception):  # Spark may be starting, stopping or remote.
            tracker = self._spark.sparkContext.statusTracker()  # type: ignore[union-attr]
            stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
            if total := sum(stage.numTasks for stage in stages):
                return f"{sum(stage.numCompletedTasks for stage in stages)}/{total} tasks, "
        return ""

    def stop(self) -> None:
        spark, self._spark = self._spark, None
        if spark is not None and self._is_own_session:
            with suppress(Exception):  # A dead JVM must not hide why it died.
                spark.stop()

    @contextmanager
    def _publishing(
        self, publish: Callable[..., AbstractContextManager[Draft]], **how: Any
    ) -> Iterator[Draft]:
        names = sorted(self.options.keys() - NOT_SETTINGS - self.sources.keys())
        run = Run(self.command, {name: self.options[name] for name in names}, self.inputs())
        with publish(self.options["out"], run, overwrite=self.options["overwrite"], **how) as draft:
            try:
                with cache_scope():
                    yield draft
            except BaseException:
                self.stop()  # Or tasks still running would write scratch files after the clean-up.
                raise
