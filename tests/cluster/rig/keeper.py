"""The process that clears up after an enclosure: `python -m tests.cluster.rig.keeper FOLDER COMMAND...`."""

import sys
from pathlib import Path

from tests.cluster.rig.enclosure import keep

if __name__ == "__main__":
    keep(Path(sys.argv[1]), sys.argv[2:])
