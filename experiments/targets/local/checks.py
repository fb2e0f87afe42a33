"""What `doctor` looks at for the local target."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from sharebench.analysis.foreign_load import PART_OF_CORES
from sharebench.experiments.targets.local.java import INSTALLED_VERSION, find_java
from sharebench.experiments.targets.local.machine import Machine, busy_seconds
from sharebench.experiments.targets.local.target import LocalTarget
from sharebench.generator.shipped import shipped_workloads
from sharebench.model.cache import cache_folder, check_cache
from sharebench.model.errors import InputError
from sharebench.model.project import Project
from sharebench.model.units import gibibytes
from sharebench.model.words import counted
from sharebench.planning.planner import Request, make_plan

_LOOK_SECONDS = 0.5

Status = Literal["ok", "warn", "fail"]
Finding = tuple[Status, str]


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str


def run_checks(folder: Path) -> list[Check]:
    target = LocalTarget()
    checks = [
        _check("machine", partial(_machine, target.machine)),
        _check("load", partial(_load, target.machine)),
        _check("java", _java),
        _check("cache", _cache),
    ]
    try:
        project = Project.find(folder)
    except InputError as error:
        return [*checks, Check("project", "fail", str(error))]
    checks.append(Check("project", "ok", str(project.file)))
    return checks + [_check(name, partial(_mechanism, project, name, target)) for name in project.mechanisms()]


def _check(name: str, look: Callable[[], Finding]) -> Check:
    try:
        return Check(name, *look())
    except InputError as error:
        return Check(name, "fail", str(error))


def _machine(machine: Machine) -> Finding:
    size = f"{counted(machine.usable_cpus, 'core')} and {gibibytes(machine.memory_mib)} of memory"
    return ("ok", size) if machine.can_pin else ("warn", f"{size}. Workers cannot be pinned to cores on this system.")


def _load(machine: Machine) -> Finding:
    before = busy_seconds()
    time.sleep(_LOOK_SECONDS)
    after = busy_seconds()
    busy = sum(after[cpu] - before[cpu] for cpu in machine.cpus) / _LOOK_SECONDS
    if busy > PART_OF_CORES * len(machine.cpus):
        return "warn", f"other programs are using {busy:.1f} cores, which may spoil a run. Close them."
    return "ok", f"other programs are using {busy:.1f} cores"


def _java() -> Finding:
    if java := find_java():
        return "ok", f"{java.version} in {java.home}"
    return "warn", f"none that suits Spark. The first run installs Java {INSTALLED_VERSION} from conda-forge."


def _cache() -> Finding:
    check_cache()
    return "ok", str(cache_folder())


def _mechanism(project: Project, name: str, target: LocalTarget) -> Finding:
    workloads = [] if project.stack(name).settings.workloads else shipped_workloads()
    job_set = make_plan(project, Request([name], workloads, seed=0), target).job_sets[0]
    return "ok", f"{counted(job_set.layout.apps, 'app')} on {job_set.cluster}, at scale factor {job_set.scale_factor:g}"
