"""The report: one HTML file that needs no network and runs no script."""

import base64
from dataclasses import dataclass

import jinja2

from sharebench.analysis import figures
from sharebench.analysis.summary import LATENCY_COLUMNS, RESOURCE_COLUMNS, Comparison, Result, Summary


@dataclass(frozen=True)
class _Section:
    comparison: Comparison
    distribution: str | None
    timelines: list[tuple[Result, str | None]]


def render_report(summary: Summary) -> str:
    colours = figures.mechanism_colours([result.mechanism for result in summary.results])
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return templates.get_template("report.html").render(
        summary=summary,
        sections=[_section(comparison, colours) for comparison in summary.comparisons],
        latency_columns=LATENCY_COLUMNS,
        resource_columns=RESOURCE_COLUMNS,
        max_bars=figures.MAX_BARS,
    )


def _section(comparison: Comparison, colours: dict[str, str]) -> _Section:
    results = comparison.results
    compared = [result for result in results if result.judgement.verdict != "spoiled"]
    until = max(time for result in results for time in (result.run.ended, *(row.time for row in result.run.executors)))
    return _Section(
        comparison,
        _image(figures.latency_distribution(compared, colours)) if compared else None,
        [
            (each, _image(figures.run_over_time(each.run, until * 1.02)) if each.run.queries else None)
            for each in results
        ],
    )


def _image(svg: str) -> str:
    """As an image, an SVG can neither run a script nor clash with another's ids."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
