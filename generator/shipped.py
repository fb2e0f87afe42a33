"""The shipped workloads, sized to a target."""

from collections.abc import Mapping
from pathlib import Path

from sharebench.generator.arrivals import KINDS
from sharebench.generator.generate import SHIPPED_CATALOG, generate
from sharebench.model.catalog import read_catalog
from sharebench.model.errors import InputError
from sharebench.model.strict import dotted, validate
from sharebench.model.workload import Workload
from sharebench.model.yaml_file import read_mapping

_FOLDER = Path(__file__).parent / "workloads"

# The shipped catalog holds lone queries on one core, at this scale factor.
CATALOG_SCALE_FACTOR = 5
# With that much data for each core, a burst takes this part of the time that the shipped files state.
_TIME_SCALE = 0.17
# Below this part of the catalog's work, planning is most of a query, and that does not shrink with the data.
_LEAST_WORK = 0.25
_MOST_WORK = 1000


def shipped_workloads() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def shipped_workload(
    name: str, *, apps: int, cores: int, scale_factor: float, seed: int, changes: Mapping[str, float] = {}
) -> Workload:
    """Shrink the workload until its queries last as it states, when each app has an equal share of `cores`."""
    settings = read_mapping(_FOLDER / f"{name}.yaml")
    settings.update(changes)
    kind = KINDS[settings.pop("kind")]
    work = max(_LEAST_WORK, (scale_factor / CATALOG_SCALE_FACTOR) / (cores / apps))
    if work > _MOST_WORK:
        raise InputError(
            f"{name}: at scale factor {scale_factor:g}, with {apps} apps on {cores} cores, a query would take hours. "
            "Lower --scale-factor or --apps."
        )
    # Three decimals keep whole seconds on whole milliseconds, so a burst cannot round to the other side of the lead-in.
    time_scale = round(_TIME_SCALE * work, 3)
    times = {key: round(value * time_scale, 3) for key, value in settings.items() if key in kind.times}
    scale = round(settings["intensity"] * time_scale / _TIME_SCALE, 6)
    arrivals = validate(kind, {**settings, **times, "apps": apps, "scale": scale}, lambda at: f"{name}: {dotted(at)}")
    return generate(read_catalog(SHIPPED_CATALOG), arrivals, seed, time_scale=time_scale)
