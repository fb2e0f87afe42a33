"""Keeping a copy of a growing folder in the object store."""

import threading
from pathlib import Path

from sharebench.kube.object_store import RemoteFolder


class Mirror:
    def __init__(self, folder: Path, store: RemoteFolder) -> None:
        self._folder, self._store = folder, store
        self._sent: dict[Path, tuple[int, int]] = {}
        self._sending = threading.Lock()

    def update(self) -> None:
        """In the order of writing, so that a copy cut short never claims more than it holds."""
        with self._sending:
            files = (file for file in self._folder.rglob("[!.]*") if file.is_file())
            states = {file: ((stat := file.stat()).st_mtime_ns, stat.st_size) for file in files}
            for file in sorted(states, key=lambda file: (file.suffix == ".json", states[file])):
                if self._sent.get(file) != states[file]:
                    self._store.upload(file, file.relative_to(self._folder).as_posix())
                    self._sent[file] = states[file]
