"""Fetch pinned jars from Maven Central while the image is built: `python fetch_jars.py LIST FOLDER`."""

import hashlib
import sys
from pathlib import Path
from urllib.request import urlopen

MAVEN_CENTRAL = "https://repo.maven.apache.org/maven2"


def fetch(coordinates: str, sha256: str, folder: Path) -> None:
    group, artifact, version = coordinates.split(":")
    name = f"{artifact}-{version}.jar"
    with urlopen(f"{MAVEN_CENTRAL}/{group.replace('.', '/')}/{artifact}/{version}/{name}", timeout=120) as response:
        content = response.read()
    if (found := hashlib.sha256(content).hexdigest()) != sha256:
        sys.exit(f"{coordinates}: its SHA-256 is {found}, and {sha256} was expected.")
    (folder / name).write_bytes(content)


def main(jar_list: str, folder: str) -> None:
    for line in Path(jar_list).read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            coordinates, sha256 = line.split()
            fetch(coordinates, sha256, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
