"""Sealing files: their hashes, and making sure that they are on the disk."""

import hashlib
import os
from pathlib import Path

from inkprism.core.progress import SILENT, Progress

_HASH_BLOCK_BYTES = 2**23


def sha256_of(path: Path, progress: Progress = SILENT) -> str:
    """Return a file's SHA-256, as ``sha256sum`` prints it."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_HASH_BLOCK_BYTES):
            progress.check()
            digest.update(block)
    return digest.hexdigest()


def flush_to_disk(path: Path) -> None:
    """Wait until a closed file would survive a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
