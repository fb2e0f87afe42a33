"""`sharebench generate`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from sharebench.cli.common import Json, Seed, print_json, say, seed_or_drawn
from sharebench.model.errors import InputError, Problems

app = typer.Typer(help="Make a workload: which app submits which query, and when.", no_args_is_help=True)

Out = Annotated[Path, Option(help="The workload file to write.")]
Duration = Annotated[float, Option(help="Seconds during which queries arrive.")]
Catalog = Annotated[Path | None, Option(help="CSV of query, range and duration (ms). [default: the shipped one]")]
Apps = Annotated[int, Option(help="Number of apps.")]
Shortest = Annotated[float | None, Option(help="Pick only queries that last at least this many seconds.")]
Longest = Annotated[float | None, Option(help="Pick only queries that last at most this many seconds.")]
Scale = Annotated[float, Option(help="Multiplies the catalog's durations, so a larger one picks lighter queries.")]
Queries = Annotated[list[str] | None, Option("--query", help="Pick only this query. May be repeated.")]
Delay = Annotated[float, Option(help="Seconds before the first arrival.")]
LeadIn = Annotated[float, Option(help="Queries due in these first seconds run, but are left out of the statistics.")]
Offset = Annotated[float, Option(help="App a starts a times this many seconds late.")]


@app.command()
def random(
    out: Out,
    duration: Duration,
    intensity: Annotated[float, Option(help="Queries a minute, for each app.")],
    catalog: Catalog = None,
    apps: Apps = 2,
    min_duration: Shortest = None,
    max_duration: Longest = None,
    scale: Scale = 1.0,
    queries: Queries = None,
    delay: Delay = 0.0,
    lead_in: LeadIn = 0.0,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Queries at uniformly random times."""
    _generate("random", **locals())


@app.command()
def constant(
    out: Out,
    duration: Duration,
    intensity: Annotated[float, Option(help="Queries running at once, for each app.")],
    offset: Offset = 0.0,
    buffer: Annotated[float, Option(help="Seconds added to each query's expected duration.")] = 0.0,
    catalog: Catalog = None,
    apps: Apps = 2,
    min_duration: Shortest = None,
    max_duration: Longest = None,
    scale: Scale = 1.0,
    queries: Queries = None,
    delay: Delay = 0.0,
    lead_in: LeadIn = 0.0,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """A steady number of queries running at once."""
    _generate("constant", **locals())


@app.command()
def bursty(
    out: Out,
    duration: Duration,
    intensity: Annotated[float, Option(help="Queries in a burst.")],
    offset: Offset = 0.0,
    interval: Annotated[
        float | None, Option(help="Seconds between an app's bursts. [default: apps x offset, or x the longest query]")
    ] = None,
    stagger: Annotated[float, Option(help="Seconds between the queries of a burst.")] = 0.0,
    catalog: Catalog = None,
    apps: Apps = 2,
    min_duration: Shortest = None,
    max_duration: Longest = None,
    scale: Scale = 1.0,
    queries: Queries = None,
    delay: Delay = 0.0,
    lead_in: LeadIn = 0.0,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Bursts of queries at regular intervals."""
    _generate("bursty", **locals())


def _generate(kind: str, out: Path, catalog: Path | None, seed: int | None, as_json: bool, **settings: Any) -> None:
    import shlex

    from sharebench.generator.arrivals import KINDS
    from sharebench.generator.generate import SHIPPED_CATALOG, generate, select_pool
    from sharebench.model.catalog import read_catalog
    from sharebench.model.strict import flag_name, validate
    from sharebench.model.workload import write_workload

    problems = Problems()
    with problems.collect():
        arrivals = validate(
            KINDS[kind], {name: value for name, value in settings.items() if value is not None}, flag_name
        )
    with problems.collect():
        entries = read_catalog(catalog or SHIPPED_CATALOG)
    with problems.collect():
        _check_out(out, catalog or SHIPPED_CATALOG)
    problems.raise_any()

    workload = generate(entries, arrivals, seed := seed_or_drawn(seed), catalog_file=catalog)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_workload(workload, out)
    pool = len(select_pool(entries, arrivals))
    say(f"Wrote {len(workload):,} queries for {arrivals.apps} apps to {out}, from a pool of {pool}, with seed {seed}.")
    if as_json:
        print_json({"queries": len(workload), "apps": arrivals.apps, "seed": seed, "pool": pool, "out": str(out)})
    else:
        say(f"Next: sharebench run {shlex.quote(str(out))} --mechanism static --mechanism shared")


def _check_out(out: Path, catalog: Path) -> None:
    if out.exists() and not out.is_file():
        raise InputError(f"--out: {out} is not a file.")
    if out.resolve() == catalog.resolve():
        raise InputError(f"--out: {out} is the catalog. Choose another file.")
