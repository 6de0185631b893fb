import shutil

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent


def test_a_dropped_folder_with_a_damaged_file(user, captured, tmp_path):
    folder = tmp_path / "delivery"
    folder.mkdir()
    for scene in ("cheque", "single-ink"):
        shutil.copy(captured(scene), folder)
    (folder / "torn.h5").write_bytes(captured("cheque").read_bytes()[:9999])
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(folder)])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dragged, *keys))
    user.wait()

    batch = user.window.workspace.panels["Batch"]
    user.will_choose(tmp_path)
    user.click(batch.run_button)
    assert batch.finding.text().startswith("2 of 3")
    assert "torn.h5" in batch.failures.text()
    assert len(list(tmp_path.glob("Batch inks/*/overlay.png"))) == 2
    assert (tmp_path / "Batch inks" / "summary.csv").exists()
