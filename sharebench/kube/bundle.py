"""A job set's plan and spec as one archive, in pieces that each fit in a Secret."""

import gzip
import io
import tarfile
from pathlib import Path

SPEC = "job-set.msgpack"
SWEEP = "sweep"
PIECE_BYTES = 700 * 1024  # Under 1 MiB in Base64 too.
MAX_PIECES = 48


def pack(folder: Path) -> list[bytes]:
    """The same files give the same bytes, so that Pulumi sees no change."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = tarfile.TarInfo(file.relative_to(folder).as_posix())
            entry.size = file.stat().st_size
            with file.open("rb") as content:
                tar.addfile(entry, content)
    data = gzip.compress(archive.getbuffer(), compresslevel=6, mtime=0)
    return [data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES)]


def piece_name(number: int) -> str:
    return f"piece-{number:03}"


def unpack(pieces: Path, folder: Path) -> None:
    data = b"".join(piece.read_bytes() for piece in sorted(pieces.glob("piece-*")))
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for entry in tar:
            content = tar.extractfile(entry)
            assert content is not None
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / entry.name).write_bytes(content.read())
