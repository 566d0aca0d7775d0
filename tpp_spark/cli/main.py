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
from tpp_spark.cli.running import Report, command
from tpp_spark.errors import AlreadyDone, InputError

COMMANDS: dict[str, list[Callable[..., Report]]] = {
    "Predict": [
        predicting.predict,
        predicting.evaluate,
        predicting.train,
        predicting.score,
        predicting.features,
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
    try:
        app(arguments, prog_name="tpp")
    except AlreadyDone as done:
        terminal.say(str(done))
        sys.exit(0)
    except InputError as error:
        terminal.error(as_flags(str(error)))
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, callers)
