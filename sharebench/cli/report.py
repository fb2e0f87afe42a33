"""`sharebench report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sharebench.cli.common import Json, print_json, say

if TYPE_CHECKING:
    from sharebench.analysis.summary import Summary


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `run`, `collect` or `demo` wrote.")],
    as_json: Json = False,
) -> None:
    """Print a folder's results, and write its report again."""
    from sharebench.analysis.summary import summarise
    from sharebench.model.files import write_text
    from sharebench.model.store import SweepFolder

    sweep = SweepFolder(folder)
    summary = summarise(sweep)
    if as_json:
        print_json({**summary.as_json(), "folder": str(folder), "report": str(sweep.report)})
    else:
        _print_tables(summary)

    from sharebench.analysis.report import render_report  # The slow part comes after the figures are out.

    write_text(sweep.report, render_report(summary))
    say(f"Report: {sweep.report.absolute().as_uri()}")
    raise typer.Exit(0 if summary.complete else 1)


def _print_tables(summary: "Summary") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from sharebench.analysis.summary import LATENCY_COLUMNS

    console = Console(markup=False, highlight=False, emoji=False)
    for comparison in summary.comparisons:
        # Folded, since a figure that is cut short reads as another figure.
        columns = (
            Column(name, justify="right" if place > 1 else "left", overflow="fold")
            for place, name in enumerate(LATENCY_COLUMNS)
        )
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for result in comparison.results:
            table.add_row(*(cell(result) for cell in LATENCY_COLUMNS.values()))
        console.print(f"\nLatency of {comparison.title}", style="bold")
        console.print(table)
        console.print(comparison.finding, soft_wrap=True)
        for result in comparison.results:
            for reason in result.judgement.reasons:
                console.print(f"{result.mechanism}: {reason}", soft_wrap=True)
    for note in summary.notes:
        console.print(f"Note: {note}", soft_wrap=True)
