"""Keeping the names of folders, which are often those of clients, out of what is recorded."""

import os
import re
from collections.abc import Iterable
from pathlib import Path


def without_folders(message: str, paths: Iterable[Path] = ()) -> str:
    """Return a message in which files go by their names alone.

    Folder names can hold spaces and full stops, so only those above `paths` can be cut out neatly. Of a
    message that names any other, just what follows the last folder is kept.
    """
    folders = {
        folder for path in paths for folder in (path.parent, path.absolute().parent, path.resolve().parent)
    }
    for folder in sorted((str(one) for one in folders if one.name), key=len, reverse=True):
        message = message.replace(folder + os.sep, "")
    return re.sub(r"(?s)^.*[/\\]", "…", message)
