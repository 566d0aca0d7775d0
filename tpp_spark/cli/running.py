"""What surrounds every command: options, progress, Spark's log and the exit status."""

import inspect
import re
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from tpp_spark.cli import terminal
from tpp_spark.cli.config import Config
from tpp_spark.cli.flags import OPTIONS, as_flags
from tpp_spark.cli.options import RunOptions
from tpp_spark.cli.secrets import redact
from tpp_spark.cli.signatures import as_options, check_times, parameter, validated
from tpp_spark.errors import AlreadyDone, InputError
from tpp_spark.events.options import ReadOptions
from tpp_spark.progress import journal

#: What a command returns: it prints the result, once that is published and progress has ended.
Report = Callable[[], None]

_PANELS: dict[type[BaseModel], str] = {ReadOptions: "Reading", RunOptions: "Running"}
_CAUSE = re.compile(r"^(?:Caused by)?[: ]*([\w.]+(?:Error|Exception)\b.*)", re.MULTILINE)


class Failed(Exception):
    """An error that is not the input's fault, and that has been reported."""


def command(function: Callable[..., Report]) -> Callable[..., None]:
    """Adapt `function(job, ...)` to Typer, with an option for each field of its settings models."""
    _, *declared = inspect.signature(function).parameters.values()
    models = {
        one.name: one.annotation
        for one in declared
        if inspect.isclass(one.annotation) and issubclass(one.annotation, BaseModel)
    }
    own = [
        parameter(one.name, one.annotation, one.default)
        for one in declared
        if one.name not in models
    ]
    fields = [one for model in models.values() for one in as_options(model, _PANELS.get(model))]
    # A command that declares --seed itself has a result that depends on it.
    taken = {one.name for one in own + fields}
    common = [one for one in as_options(RunOptions, _PANELS[RunOptions]) if one.name not in taken]

    def invoke(context: typer.Context, **options: Any) -> None:
        context.ensure_object(dict).update(options)
        validated(RunOptions, options)
        check_times(options)
        arguments = {one.name: options[one.name] for one in own}
        arguments |= {name: validated(model, options) for name, model in models.items()}
        conf = _spark_conf([*(context.default_map or {}).get("conf", []), *(options["conf"] or [])])
        if "seed" not in taken:
            del options["seed"]
        with _job(function.__name__, options, conf) as job:
            report = job.placement.run(lambda: function(job, **arguments))
        report()
        if "out" in options:
            terminal.say(f"\nWrote {options['out']}")

    extra = [parameter("context", typer.Context), parameter("config", Config, None)]
    signature = inspect.Signature(own + fields + extra + common)
    OPTIONS.update(signature.parameters.keys() - {"task", "plan", "context"})
    invoke.__dict__["__signature__"] = signature
    invoke.__annotations__ = {name: one.annotation for name, one in signature.parameters.items()}
    invoke.__name__, invoke.__doc__ = function.__name__, function.__doc__
    return invoke


def _spark_conf(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise InputError("--conf takes key=value, such as --conf spark.driver.memory=8g.")
    return dict(pair.split("=", 1) for pair in pairs)


@contextmanager
def _job(name: str, options: Mapping[str, Any], conf: Mapping[str, str]) -> Iterator[Any]:
    """A Job whose noise (the JVM's output, warnings) goes to a log that only a failure shows."""
    from tpp_spark.cli.job import Job

    with tempfile.NamedTemporaryFile("a", buffering=1, prefix="tpp-", suffix=".log") as noise:
        job = Job(name, options, conf, Path(noise.name))
        try:
            with (
                journal() as told,
                terminal.showing_progress(told, job.tasks_done),
                redirect_stderr(noise),
            ):
                told.spell = as_flags
                try:
                    yield job
                finally:
                    job.placement.stop()
        except AlreadyDone:
            raise
        except InputError as error:
            raise InputError(redact(str(error), conf)) from None
        except Exception:
            details = job.log_file.read_text(errors="replace") + traceback.format_exc()
            raise Failed(_report_failure(redact(details, conf))) from None


def _report_failure(details: str) -> str:
    summary = (_CAUSE.findall(details) or details.splitlines())[-1][:400]
    if "OutOfMemoryError" in details:
        summary += "\nSpark ran out of memory: raise --blocks, or its driver or executor memory."
    if sys.stderr.isatty():
        with tempfile.NamedTemporaryFile("w", prefix="tpp-", suffix=".log", delete=False) as kept:
            kept.write(details)
        summary += f"\nThe details are in {kept.name}"
    else:  # A scheduler keeps what we print, but not our files.
        print(terminal.plain(details, keep="\n\t").plain, file=sys.stderr)
    terminal.error(summary)
    return summary
