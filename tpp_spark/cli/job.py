"""One run of a command: its engine, its inputs and its output."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tpp_spark.cli.flags import as_flags
from tpp_spark.engine import output
from tpp_spark.engine.caching import cache_scope
from tpp_spark.engine.parcels import Engine, Rows
from tpp_spark.engine.placement import Placement
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog
from tpp_spark.events.narrowing import EVERYTHING, Needed
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.reading import read_events
from tpp_spark.events.sources import short_name
from tpp_spark.progress import log, notes, record, step
from tpp_spark.storage import files
from tpp_spark.storage.manifest import Input, Run
from tpp_spark.storage.result_file import publish_file
from tpp_spark.storage.result_folder import Result, publish_folder

if TYPE_CHECKING:
    from tpp_spark.learning.model import Model

# Options that decide how or where a result is made, but not what it holds.
NOT_SETTINGS = {
    "blocks",
    "conf",
    "config",
    "engine",
    "master",
    "max_cells",
    "out",
    "overwrite",
    "status_file",
    "threads",
}
INPUTS = ("model", "events", "nodes", "exclude", "pairs", "attributes", "file")
SMALL_LOG_BYTES = 256 << 20

Draft = TypeVar("Draft")


class Job:
    """Starts Spark as late as it can, so that mistakes and finished results cost no JVM."""

    def __init__(
        self, command: str, options: Mapping[str, Any], conf: Mapping[str, str], log_file: Path
    ) -> None:
        self.command, self.options, self.log_file = command, dict(options), log_file
        self.blocks: int | None = options["blocks"]
        self.sources = {role: path for role in INPUTS if isinstance(path := options.get(role), str)}
        self.placement = Placement(
            options["engine"],
            options["threads"],
            f"tpp {command}",
            options["master"],
            conf,
            log_file,
        )
        self.placement.follow_environment()

    @property
    def engine(self) -> Engine:
        for path in (*self.sources.values(), self.options.get("out")):
            self.placement.reads(path)
        return self.placement.engine

    def inputs(self) -> dict[str, Input]:
        found = {role: self._input(source) for role, source in self.sources.items()}
        # `features` makes a row for each pair, however small the log.
        is_small = "events" in found and 0 < found["events"].size < SMALL_LOG_BYTES
        self.placement.small_data = is_small and self.command != "features"
        return found

    def read(
        self, options: ReadOptions, weight: str | None = None, needed: Needed = EVERYTHING
    ) -> EventLog:
        """Read the command's events, and say what was understood."""
        with step("Reading events"):
            events = read_events(self.engine, self.sources["events"], options, weight, needed)
        record("read", events.summary())
        log.info("Read %s", as_flags(events.describe()), extra={"keep": True})
        return events

    def named(self, role: str, given: list[str] | None) -> dict[str, str]:
        """Take note of the inputs of a repeatable NAME=PATH option."""
        paths: dict[str, str] = {}
        for name, _, path in (text.partition("=") for text in given or []):
            if not (name and path) or name in paths:
                raise InputError(f"Write `{role}` as NAME=PATH, with another name for each.")
            paths[name] = self.sources[f"{role} {name}"] = path
        return paths

    def models(self, paths: Mapping[str, str]) -> dict[str, "Model"]:
        """Spark must know of the GraphFrames jar as it starts, so local models are seen first."""
        from tpp_spark.prediction.scorer import read_model
        from tpp_spark.prediction.tasks import needs_graphframes

        local = {}
        for path in filter(files.is_local, paths.values()):
            with suppress(InputError):
                local[files.resolve(path)] = read_model(path)
        if any(map(needs_graphframes, local.values())):
            self.placement.needs_graphframes()
        uris = {name: self.engine.resolve(path) for name, path in paths.items()}
        return {name: local.get(uri) or read_model(uri) for name, uri in uris.items()}

    def folder(self) -> AbstractContextManager[Result]:
        """Publish at --out what the block writes to the result."""
        return self._publishing(publish_folder)

    def file(self, **how: Any) -> AbstractContextManager[str]:
        """Publish at --out the file that the block writes to the URI that it is given."""
        return self._publishing(publish_file, **how)

    def write_table(self, result: Result, name: str, rows: Rows) -> output.Stored:
        """As the folder `name` or, with --format csv, the sorted file `name.csv`."""
        as_csv, target = self.options["format"] == "csv", f"{result.folder}/{name}"
        with step(f"Writing {name}"):
            # Sorting reads its input twice, so CSV too is computed into Parquet first.
            stored = output.write_parquet(rows, result.scratch(name) if as_csv else target)
            if as_csv:
                stored.write_csv(f"{target}.csv", result.scratch(f"{name}-parts"))
        result.rows[name] = stored.count
        return stored

    def write_report(self, result: Result, page: Callable[[str, list[str]], Any]) -> None:
        """`page` gets the events' name and the notes."""
        with step("Drawing the report"):
            result.write_text(
                "report.html", page(short_name(self.sources["events"]), notes()).html()
            )

    def tasks_done(self) -> str:
        """How far the running stages are, for the progress line."""
        done, total = self.placement.progress()
        return f"{done}/{total} tasks, " * (total > 1)

    def _input(self, source: str) -> Input:
        if not source.startswith(files.TABLE):
            return Input.at(self.engine.resolve(source))
        uris = self.engine.external().files_of(source.removeprefix(files.TABLE))
        return Input(source, [file for uri in uris for file in files.list_files(uri)])

    @contextmanager
    def _publishing(
        self, publish: Callable[..., AbstractContextManager[Draft]], **how: Any
    ) -> Iterator[Draft]:
        names = sorted(self.options.keys() - NOT_SETTINGS - self.sources.keys())
        run = Run(self.command, {name: self.options[name] for name in names}, self.inputs())
        out = self.engine.resolve(self.options["out"])
        record("engine", self.engine.name)
        with publish(out, run, overwrite=self.options["overwrite"], **how) as draft:
            try:
                with cache_scope():
                    yield draft
            except BaseException:
                self.engine.stop()  # Or running tasks would write scratch files after the clean-up.
                raise
