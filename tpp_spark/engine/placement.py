"""Choosing the engine: in this process if the work allows it and fits, and else on Spark."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tpp_spark.engine import machine
from tpp_spark.engine.in_process import InProcess
from tpp_spark.engine.parcels import Engine
from tpp_spark.errors import InputError, TooLarge
from tpp_spark.progress import note
from tpp_spark.storage import files

T = TypeVar("T")

_GRAPHFRAMES = "it calls GraphFrames"


@dataclass
class Placement:
    """Collects the reasons for Spark, and starts nothing until `engine` is asked for."""

    wanted: str | None = None
    threads: int | None = None
    #: For a session that we start.
    name: str = "tpp"
    master: str | None = None
    conf: Mapping[str, str] = field(default_factory=dict)
    log_file: Path | None = None
    small_data: bool = False
    #: A session that the user gave.
    session: Any = None

    _offered: Engine | None = None
    _reasons: list[str] = field(default_factory=list)
    _engine: Engine | None = None

    def __post_init__(self) -> None:
        if self.master or self.conf:
            self.needs_spark("`master` and `conf` are settings of Spark")

    def needs_spark(self, reason: str) -> None:
        self._reasons.append(reason)

    def needs_graphframes(self) -> None:
        self.needs_spark(_GRAPHFRAMES)

    def reads(self, source: Any) -> None:
        """Take note of an input or output: a path, a DataFrame, or None."""
        if hasattr(type(source), "sparkSession"):
            self.session = self.session or source.sparkSession
            self.needs_spark("it has a Spark DataFrame")
        elif isinstance(source, str | os.PathLike) and not files.is_local(source):
            self.needs_spark(f"{files.display(source)} is not a local file")

    def continues(self, engine: Engine) -> None:
        """Take note of the engine that holds a log."""
        self._offered = engine
        if not isinstance(engine, InProcess):
            self.needs_spark("its log was read on Spark")

    def follow_environment(self) -> None:
        """A command runs on Spark under spark-submit, or on a machine set up for a cluster."""
        names = {"PYSPARK_GATEWAY_PORT", "HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_REMOTE"}
        if self.wanted is None and not names.isdisjoint(os.environ):
            self.wanted = "spark"

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            if self._reasons and self.wanted == "in-process":
                raise InputError(
                    f"This can't run in this process: {self._reasons[0]}. Leave `engine` out."
                )
            name = "spark" if self._reasons else self.wanted or InProcess.name
            if self._offered and self._offered.name == name and not self.threads:
                self._engine = self._offered
            else:
                self._engine = self._spark() if name == "spark" else InProcess(self.threads)
        return self._engine

    def run(self, work: Callable[[], T]) -> T:
        """Do the work; if it proves too large for this process, do it again on Spark."""
        try:
            return work()
        except (TooLarge, MemoryError) as shortage:
            if not isinstance(self._engine, InProcess):
                raise
            cause = str(shortage) if isinstance(shortage, TooLarge) else "Memory ran out."
        if self.wanted == "in-process":
            raise InputError(f"{cause} Leave `engine` out, and Spark will do it.")
        note(f"{cause} So it runs on Spark.")
        gc.collect()
        machine.return_free_memory()
        self._engine = self._spark()
        return work()

    def progress(self) -> tuple[int, int]:
        return self._engine.progress() if self._engine else (0, 0)

    def stop(self) -> None:
        if self._engine:
            self._engine.stop()

    def _spark(self) -> Engine:
        from tpp_spark.engine.spark import session
        from tpp_spark.engine.spark.backend import Spark

        def start() -> Any:
            return session.start_session(
                self.name,
                master=self.master,
                conf=self.conf,
                cores=self.threads,
                with_graphframes=_GRAPHFRAMES in self._reasons,
                # GraphFrames makes a row for each two-path, however small the log.
                small_data=self.small_data and _GRAPHFRAMES not in self._reasons,
                log_file=self.log_file,
            )

        return Spark(self.session, start, session.has_site_settings(self.master, self.conf))


def storage_uri(path: files.AnyPath) -> str:
    """Where a lone file lies: a running Spark has its say, and a remote one starts it."""
    placement = Placement("spark" if "pyspark" in sys.modules and _is_spark_running() else None)
    placement.reads(os.fspath(path))
    return placement.engine.resolve(path)


def _is_spark_running() -> bool:
    from tpp_spark.engine.spark.session import is_running

    return is_running()
