"""An examination's fields in the window, made from its declaration."""

from collections.abc import Collection
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Parameter, Request, Role
from inkprism.app.gui.choices import DocumentChoice, PathChoice, RegionChoice
from inkprism.app.gui.widgets import Choice, Fold, form, group, plain_tip
from inkprism.app.gui.workspace import Workspace
from inkprism.core.errors import InputError


class RequestForm:
    """A field for each parameter. The first document is the current one, and so has none.

    Parameters
    ----------
    omit
        Parameters that the panel sets in its own way.

    Attributes
    ----------
    usual, expert
        The fields that are always shown, and those that are folded away. The panel places both.
    """

    def __init__(
        self, workspace: Workspace, examination: Examination[Any, Any], omit: Collection[str] = ()
    ) -> None:
        self._workspace = workspace
        self._first = examination.request_type.parameters(Role.DOCUMENT)[0]
        self._parameters = [
            one
            for one in examination.request_type.parameters()
            if one is not self._first
            and one.name not in omit
            and one.role is not Role.EXCERPT
            and not one.option.repeated
        ]
        self.fields: dict[str, Any] = {one.name: self._field_for(one) for one in self._parameters}
        self.rows, self.expert = form(), Fold()
        self.usual = group(self.rows)
        for parameter in self._parameters:
            field, rows = (
                self.fields[parameter.name],
                self.expert.form if parameter.option.expert else self.rows,
            )
            field.setToolTip(plain_tip(parameter.option.help[:1].upper() + parameter.option.help[1:]))
            rows.addRow(field) if isinstance(field, QCheckBox) else rows.addRow(parameter.label, field)
        if not self.expert.form.rowCount():
            self.expert.hide()

    def values(self) -> dict[str, Any]:
        """Return the values of a request on the current document, or on all if it takes several."""
        current = self._workspace.current
        if current is None:
            raise InputError("Open a document first.")
        cubes = [document.cube for document in self._workspace.documents if document.cube.files]
        values = self.settings() | {self._first.name: cubes if self._first.is_many else current.cube}
        for parameter in self._parameters:
            field = self.fields[parameter.name]
            if parameter.is_required and values[parameter.name] is None:
                raise InputError(f"Choose the {parameter.label.lower()} first.")
            page = values.get(parameter.option.on, current.cube)
            if isinstance(field, RegionChoice) and field.chosen and field.chosen[0].cube is not page:
                raise InputError(f"“{field.chosen[1].name}” is on another document.")
        return values

    def settings(self) -> dict[str, Any]:
        """Return what the fields hold; None where one is left empty."""
        return {parameter.name: self._value_of(parameter) for parameter in self._parameters}

    def show_request(self, request: Request) -> None:
        """Set the regions and settings to those of a result, so that they do not contradict its finding."""
        for parameter in self._parameters:
            value = getattr(request, parameter.name, None)
            match field := self.fields[parameter.name]:
                case RegionChoice():
                    field.choose(
                        self._workspace.session.document_of(request.document_under(parameter)), value
                    )
                case DocumentChoice():
                    pass
                case Choice() if value is not None:
                    field.setCurrentIndex(field.findData(value))
                case QSpinBox():
                    field.setValue(value or field.minimum())
                case QCheckBox():
                    field.setChecked(bool(value))

    def _field_for(self, parameter: Parameter) -> QWidget:
        option = parameter.option
        if parameter.role is Role.DOCUMENT:
            return DocumentChoice(self._workspace, option.nothing or "Choose a document", pairs=True)
        if parameter.role is Role.FILE:
            return PathChoice(f"Choose {option.help}", "All files (*)")
        if parameter.role is Role.REGION and not parameter.is_many:
            is_elsewhere = option.on not in ("", self._first.name)
            return RegionChoice(self._workspace, option.nothing or "Choose a region", everywhere=is_elsewhere)
        if parameter.role is Role.REGION or parameter.item_type is bool:
            box = QCheckBox(parameter.label)
            box.setChecked(parameter.is_required or bool(parameter.default))
            return box
        if option.choices:
            choice = Choice((name, value) for value, name in option.choices.items())
            choice.setCurrentIndex(0 if parameter.is_required else choice.findData(parameter.default))
            return choice
        if parameter.item_type is int and option.limits and parameter.default is None:
            spin = QSpinBox(minimum=int(option.limits[0]) - 1, maximum=int(option.limits[1]))
            spin.setSpecialValueText(option.nothing or "None")
            self._workspace.cleared.connect(
                lambda: spin.setValue(spin.minimum())
            )  # it was about another page
            return spin
        has_default = isinstance(parameter.default, int | float | str)
        return QLineEdit(placeholderText=str(parameter.default) if has_default else option.nothing)

    def _value_of(self, parameter: Parameter) -> Any:
        match field := self.fields[parameter.name]:
            case DocumentChoice():
                return field.chosen.cube if field.chosen else None
            case PathChoice():
                return field.path
            case RegionChoice():
                return field.region
            case QCheckBox() if parameter.role is Role.REGION:
                chosen = [other.region for other in self.fields.values() if isinstance(other, RegionChoice)]
                drawn = (
                    self._workspace.current.regions if self._workspace.current and field.isChecked() else ()
                )
                if field.isChecked() and not (drawn := tuple(one for one in drawn if one not in chosen)):
                    raise InputError(f"“{parameter.label}” is ticked, but no such region is drawn.")
                return drawn or None
            case QCheckBox():
                return field.isChecked()
            case Choice():
                return field.currentData()
            case QSpinBox():
                return field.value() if field.value() > field.minimum() else None
        return field.text().strip() or None
