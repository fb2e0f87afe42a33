"""From a catalog and an arrival process to a workload."""

import shlex
from pathlib import Path

import numpy as np

from sharebench.generator.arrivals import Arrivals
from sharebench.model.catalog import Catalog, Variant
from sharebench.model.errors import InputError, Problems, did_you_mean
from sharebench.model.workload import MAX_QUERIES, MAX_SECONDS, Header, Workload

SHIPPED_CATALOG = Path(__file__).parent / "catalogs" / "tpcds.csv"


def select_pool(catalog: Catalog, arrivals: Arrivals) -> dict[Variant, float]:
    """The variants whose scaled duration is in the window, with that duration in seconds, in a fixed order."""
    problems = Problems()
    known = {variant.query for variant in catalog}
    for query in arrivals.queries:
        if query not in known:
            problems.add(f"the catalog has no query '{query}'. {did_you_mean(query, known)}")
    low, high = arrivals.min_duration, arrivals.max_duration
    if low > high:
        problems.add(f"--min-duration {low:g} is above --max-duration {high:g}.")
    problems.raise_any()

    scaled = {
        variant: catalog[variant] * arrivals.scale / 1000
        for variant in sorted(catalog)
        if not arrivals.queries or variant.query in arrivals.queries
    }
    # The rounding keeps the window's ends included, whatever floating point made of the product.
    if pool := {variant: seconds for variant, seconds in scaled.items() if low <= round(seconds, 9) <= high}:
        return pool
    nearest = min(scaled.values(), key=lambda seconds: max(low - seconds, seconds - high))
    aim = (low + min(high, 2 * max(low, nearest))) / 2
    raise InputError(
        f"no query in the catalog lasts {low:g} to {high:g} s at scale {arrivals.scale:g}; the nearest lasts "
        f"{nearest:.3g} s.\nWiden the window, or use --scale {arrivals.scale * aim / nearest:.4g}."
    )


def generate(
    catalog: Catalog, arrivals: Arrivals, seed: int, *, time_scale: float = 1.0, catalog_file: Path | None = None
) -> Workload:
    pool = select_pool(catalog, arrivals)
    durations = np.array(list(pool.values()))
    apps = range(arrivals.apps)
    if (expected := sum(arrivals.expected_count(app, durations) for app in apps)) > MAX_QUERIES:
        raise InputError(
            f"that would be {expected:,.0f} queries, and the limit is {MAX_QUERIES:,}. Lower --intensity or --duration."
        )

    draws = [arrivals.draw(app, durations, np.random.Generator(np.random.PCG64([seed, app]))) for app in apps]
    starts = np.concatenate([starts for starts, _ in draws]) + arrivals.delay
    picks = np.concatenate([picks for _, picks in draws])
    start_ms = np.rint(starts * 1000).astype(np.int64)
    if not (start_ms / 1000 >= arrivals.lead_in).any():
        raise InputError("that gives no query to measure. Raise --intensity or --duration, or lower --lead-in.")
    if starts.max() > MAX_SECONDS:
        raise InputError("the last query would start after more than 31 days. Lower --duration, --delay or --stagger.")

    header = Header(
        apps=arrivals.apps,
        lead_in=arrivals.lead_in,
        time_scale=time_scale,
        made_with=_command(arrivals, seed, catalog_file),
    )
    app = np.repeat(np.arange(arrivals.apps), [len(picks) for _, picks in draws])
    return Workload.in_order(header, tuple(pool), app, start_ms, durations[picks] * 1000, picks)


def _command(arrivals: Arrivals, seed: int, catalog_file: Path | None) -> str:
    flags = [f"--catalog {shlex.quote(str(catalog_file))}"] if catalog_file else []
    flags += [f"--query {shlex.quote(query)}" for query in arrivals.queries]
    for name, value in arrivals.model_dump(exclude_defaults=True, exclude={"queries"}).items():
        flags.append(f"--{name.replace('_', '-')} {value:.15g}")
    return " ".join(f"sharebench generate {arrivals.kind} {' '.join(flags)} --seed {seed}".splitlines())
