"""Hive's metastore, from Spark's own jars. The arguments are the JVM's options, `--`, and the metastore's."""

from sharebench.app.pods.entry import become_java, run


def main(*arguments: str) -> None:
    divide = arguments.index("--")
    become_java(arguments[:divide], "org.apache.hadoop.hive.metastore.HiveMetaStore", arguments[divide + 1 :])


if __name__ == "__main__":
    run(main)
