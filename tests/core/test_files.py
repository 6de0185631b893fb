import os
import time

from inkprism.core.files import known_sha256, sha256_of


def test_a_remembered_hash_does_not_outlive_a_disguised_change(tmp_path, monkeypatch):
    (path := tmp_path / "page").write_bytes(b"before")
    status = path.stat()
    monkeypatch.setattr(time, "time", lambda: status.st_mtime + 60)
    first = known_sha256(path)
    (forged := tmp_path / "forged").write_bytes(b"after!")
    os.utime(forged, ns=(status.st_atime_ns, status.st_mtime_ns))
    forged.replace(path)
    assert known_sha256(path) == sha256_of(path) != first
