"""What each of ShareBench's pods asks for. The platform's ask for little CPU, since they may share the workers."""

from collections.abc import Callable

from sharebench.kube.demand import NOTHING, Demand
from sharebench.model.errors import InputError
from sharebench.model.files import MIB
from sharebench.model.layout import MEMORY_OVERHEAD_FACTOR, Cluster
from sharebench.model.platform_settings import InfluxDBSettings, MinIOSettings
from sharebench.model.settings import ProjectSettings
from sharebench.model.units import parse_mebibytes, parse_millicores
from sharebench.planning.plan import JobSetPlan

# A JVM with Spark's classes and compiled code outgrows Spark's own least of 384 MiB, and its pod is then killed.
LEAST_OVERHEAD_MIB = 640
_DRIVER_BEYOND_HEAP_MIB = 768  # Python, and the JVM's classes, code and threads.
_BYTES_FOR_A_QUERY = 600
_MINIO_CPU_LIMIT = 4000

AGENT = Demand(10, 32, 1000, 128)
TELEGRAF = Demand(20, 64, 500, 256)
METASTORE = Demand(20, 512, 2000, 1024)
SET_UP = Demand(50, 256, 1000, 512)
REGISTER = Demand(100, 512, 2000, 1536)


def minio_demand(settings: MinIOSettings) -> Demand:
    return Demand(settings.cpu, settings.memory // 4, max(settings.cpu, _MINIO_CPU_LIMIT), settings.memory)


def influxdb_demand(settings: InfluxDBSettings) -> Demand:
    return Demand(20, settings.memory // 4, 2000, settings.memory)


def generator_demand(cores: int) -> Demand:
    return Demand(100, 512, 1000 * cores, 1024 + 256 * cores)


def platform_demand(settings: ProjectSettings, cluster: Cluster) -> Demand:
    """While the data is being made."""
    on_each_node = AGENT + TELEGRAF + generator_demand(cluster.cores_per_node)
    servers = (
        METASTORE + influxdb_demand(settings.influxdb) + (NOTHING if settings.s3 else minio_demand(settings.minio))
    )
    return on_each_node * cluster.nodes + servers


def executor_demand(plan: JobSetPlan) -> Demand:
    """As Spark will reckon it, with the user's properties."""
    executor, properties = plan.layout.executor, plan.settings.mechanism.spark

    def own(name: str, parse: Callable[[str], float], derived: float) -> float:
        try:
            return parse(properties[name]) if name in properties else derived
        except ValueError as error:
            raise InputError(f"{name}: {error}.") from None

    least = own("spark.executor.minMemoryOverhead", _mebibytes, LEAST_OVERHEAD_MIB)
    factor = own("spark.executor.memoryOverheadFactor", float, MEMORY_OVERHEAD_FACTOR)
    overhead = own("spark.executor.memoryOverhead", _mebibytes, max(least, factor * executor.heap_mib))
    memory = executor.heap_mib + int(overhead)
    request = own("spark.kubernetes.executor.request.cores", parse_millicores, executor.cpu_request_millis)
    limit = own("spark.kubernetes.executor.limit.cores", parse_millicores, executor.cpu_limit_millis)
    return Demand(int(request), memory, int(limit), memory)


def driver_demand(plan: JobSetPlan, cpu: int) -> Demand:
    memory = plan.driver_heap_mib + _DRIVER_BEYOND_HEAP_MIB + plan.queries * _BYTES_FOR_A_QUERY // MIB
    # At its limit a pod is paused, which would make dispatch late. So a driver may use a whole node.
    return Demand(cpu, memory, max(cpu, 1000 * plan.cluster.cores_per_node), memory)


def coordinator_demand(plan: JobSetPlan) -> Demand:
    memory = 256 + plan.queries * _BYTES_FOR_A_QUERY // MIB
    return Demand(30, memory, 1000, memory + 512 + 16 * plan.layout.apps)


def _mebibytes(text: str) -> int:
    return int(text) if text.isdecimal() else parse_mebibytes(text)
