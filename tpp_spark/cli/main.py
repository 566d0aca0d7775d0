"""The `tpp` program. Its modules import Spark and numeric libraries only once a command runs."""

import signal
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from tpp_spark import __version__
from tpp_spark.cli import describing, predicting, studying, terminal
from tpp_spark.cli.flags import as_flags
from tpp_spark.cli.help import Command
from tpp_spark.cli.running import Failed, Report, command
from tpp_spark.cli.status import status, status_file_in, write_status
from tpp_spark.errors import AlreadyDone, InputError

COMMANDS: dict[str, list[Callable[..., Report]]] = {
    "Predict": [
        predicting.predict,
        predicting.evaluate,
        predicting.train,
        predicting.score,
        predicting.features,
        status,
    ],
    "Describe a network": [
        describing.inspect,
        describing.census,
        describing.evolution,
        describing.influence,
    ],
    "Experiment": [studying.study, describing.generate],
}

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _panel, _functions in COMMANDS.items():
    for _function in _functions:
        app.command(cls=Command, rich_help_panel=_panel)(command(_function))


def _print_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"tpp-spark {__version__}")
        raise typer.Exit


@app.callback()
def _tpp(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Predict who will link and who will become prominent, from a log of who met whom and when.

    Start with:  tpp predict links events.csv --out predictions
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 done, 2 bad input or usage, 1 anything else."""
    # A scheduler's SIGTERM then removes scratch files, as Ctrl-C does.
    callers = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    arguments, code, message = sys.argv[1:] if arguments is None else arguments, 1, "It failed."
    found = {"status_file": status_file_in(arguments)}  # The command adds its parsed options.
    try:
        app(arguments, prog_name="tpp", obj=found)
    except AlreadyDone as done:
        code, message = 0, str(done)
        terminal.say(message)
    except InputError as error:
        code, message = 2, as_flags(str(error))
        terminal.error(message)
    except Failed as failure:
        message = str(failure)
    except SystemExit as ended:
        code = int(ended.code or 0)
        message = {0: "Done.", 2: "Wrong usage; see the driver's log."}.get(code, "It was stopped.")
    finally:
        signal.signal(signal.SIGTERM, callers)
        if path := found["status_file"]:
            write_status(path, code, message)
    sys.exit(code)
