"""The command line. Each command imports its heavy libraries itself, so that `--help` is quick."""
