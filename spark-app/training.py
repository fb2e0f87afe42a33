"""A short Spark application that loads the classes which real ones need: `python -m sharebench.app.training OPTIONS`.

OPTIONS go to its JVM, which writes a class-data archive as it exits.
"""

import sys
import tempfile
from pathlib import Path

from sharebench.app.application import Application, Jvm, keep_data_libraries_out
from sharebench.model.job_set import Table

_QUERY = """
SELECT a.name, avg(b.price), rank() OVER (ORDER BY sum(b.price)) FROM sample a, sample b
WHERE a.id = b.id AND a.name IN ('1', '2') GROUP BY a.name ORDER BY 1 LIMIT 10
"""


def main(java_options: str) -> None:
    keep_data_libraries_out()
    with tempfile.TemporaryDirectory() as scratch:
        properties = {
            "spark.master": "local[1]",
            "spark.driver.memory": "1g",
            "spark.driver.defaultJavaOptions": java_options,
            "spark.sql.catalogImplementation": "in-memory",
            "spark.sql.shuffle.partitions": "2",
            "spark.ui.enabled": "false",
        }
        jvm = Jvm(properties, Path(scratch))
        jvm.connect()
        application = Application(jvm)
        table = Table("sample", "id BIGINT, name STRING, price DECIMAL(7, 2)", f"{scratch}/sample")
        rows = "SELECT id, string(id) name, CAST(id AS DECIMAL(7, 2)) price FROM range(9)"
        application.session.sql(rows).write.parquet(table.location)
        application.open_tables([table])
        application.prepare("training", _QUERY)()
        application.stop()
        jvm.process.communicate()
        sys.exit(jvm.process.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
