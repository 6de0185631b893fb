"""Open every panel of the installed program, which needs the wheel's theme, fonts and icons."""

from importlib.resources import files

from PySide6.QtWidgets import QApplication

from inkprism.app.gui.theme import apply_theme
from inkprism.app.gui.window import MainWindow

assert "site-packages" in str(files("inkprism.resources")), "this is the checkout, not the wheel"
apply_theme(QApplication([]))
window = MainWindow()
window.show()
for title in window.workspace.panels:
    window.show_task(title)
window.close()
