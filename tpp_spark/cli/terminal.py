"""What the user sees. Results go to stdout; progress, notes and errors to stderr.

Ids and file names come from outside, so all text is shown as it is: no markup, no control codes.
"""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich import box
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from tpp_spark.progress import COMPILING, Journal, log


def plain(text: str, style: str = "", keep: str = "\n") -> Text:
    escaped = (c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)
    return Text("".join(escaped), style)


def say(text: str, style: str = "") -> None:
    Console().print(plain(text, style), soft_wrap=True)


def note(text: str, console: Console | None = None) -> None:
    (console or Console(stderr=True)).print(plain(f"Note: {text}", "yellow"), soft_wrap=True)


def error(text: str) -> None:
    Console(stderr=True).print(Text("Error:", "bold red"), plain(text), soft_wrap=True)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a short table, with numbers rounded for the eye. Pass ids as strings."""
    rows = list(rows)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, show_header=any(header))
    for place, name in enumerate(header):
        is_numeric = any(isinstance(row[place], int | float) for row in rows)
        grid.add_column(plain(name), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(plain(shown(value), keep="") for value in row))
    say(f"\n{title}", "bold")
    # A log file has no width to fit.
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "-" if value is None else str(value)


class _Lines(logging.Handler):
    def __init__(self, console: Console, journal: Journal) -> None:
        super().__init__()
        self.console, self.journal = console, journal

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            note(record.getMessage(), self.console)
        elif not self.console.is_terminal or hasattr(record, "keep"):
            line = f"[{self.journal.elapsed:6.1f} s] {record.getMessage()}"
            self.console.print(plain(line), soft_wrap=True)


@contextmanager
def showing_progress(journal: Journal, detail: Callable[[], str]) -> Iterator[None]:
    """Show steps and notes: as one live line on a terminal, as plain lines anywhere else."""
    spinner = Spinner("dots", style="cyan")

    def status() -> Spinner:
        steps = ": ".join([*journal.running, *[COMPILING] * bool(journal.compiling)]) or "Working"
        spinner.text = plain(steps) + Text(f"  {detail()}{journal.elapsed:.0f} s", "dim")
        return spinner

    with ExitStack() as stack:
        console = Console(file=sys.stderr)
        if sys.stderr.isatty():
            # Our own handle on the terminal, since descriptor 2 is lent to the JVM as it starts.
            console = Console(file=stack.enter_context(open(os.dup(sys.stderr.fileno()), "w")))
            live = Live(
                get_renderable=status,
                console=console,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            stack.enter_context(live)
        handler = _Lines(console, journal)
        stack.callback(log.setLevel, log.level)
        stack.callback(log.removeHandler, handler)
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        yield
