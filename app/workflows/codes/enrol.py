"""Learning a printing process from pictures of its prints."""

from dataclasses import replace
from pathlib import Path

from inkprism.analysis.codes.model import CodeModel, Print, learn_model
from inkprism.analysis.codes.register import find_pattern
from inkprism.analysis.codes.storage import save_model
from inkprism.app.engine.arguments import PathLikeText
from inkprism.app.engine.outputs import check_outputs, staged
from inkprism.app.workflows.codes.templates import grey_of, open_template
from inkprism.core.errors import InputError
from inkprism.core.formats import open_cube
from inkprism.core.formats.finding import find_documents
from inkprism.core.progress import SILENT, Progress


def enrol_codes(
    path: PathLikeText,
    templates: PathLikeText,
    originals: PathLikeText,
    copies: PathLikeText | None = None,
    *,
    force: bool = False,
    progress: Progress = SILENT,
) -> tuple[CodeModel, list[str]]:
    """Learn a printer from pictures of genuine prints, and from any known copies.

    Parameters
    ----------
    path
        The model to write.
    templates
        A folder of templates, each named ``<code>.png``.
    originals, copies
        Folders of pictures, named ``<code>_<n>``. Five genuine ones are the least.
    force
        Replace an earlier model.
    progress
        Reports, and cancels.

    Returns
    -------
    model : CodeModel
        As it was saved.
    left_out : list of str
        Why each picture that could not be used was not.

    See Also
    --------
    inkprism.analysis.codes.model.learn_model : The method.
    """
    path, templates, originals, copies = (
        Path(path),
        Path(templates),
        Path(originals),
        Path(copies) if copies else None,
    )
    if missing := [folder for folder in (templates, originals, copies) if folder and not folder.is_dir()]:
        raise InputError(f"{missing[0]} is not a folder.")
    by_code = {file.stem.casefold(): file for file in find_documents([templates])}
    pictures = [
        (kind, file)
        for kind, folder in enumerate((originals, copies))
        if folder
        for file in find_documents([folder])
    ]
    check_outputs([path], [*by_code.values(), *(file for _, file in pictures)], force=force)
    prints: tuple[list[Print], list[Print]] = [], []
    left_out, simulated = [], False
    for done, (kind, file) in enumerate(pictures):
        progress.report(0.5 * done / len(pictures), f"Registering {done + 1} of {len(pictures)}")
        code = (
            file.stem.casefold()
            if file.stem.casefold() in by_code
            else file.stem.rpartition("_")[0].casefold()
        )
        try:
            if code not in by_code:
                raise InputError(f"{file} has no template in {templates}.")
            cube = open_cube(file)
            pattern = find_pattern(grey_of(cube), open_template(by_code[code]))
            if pattern is None or pattern.is_cut_off:
                raise InputError(f"{file} does not show the whole pattern of {by_code[code].name}.")
        except InputError as error:
            left_out.append(str(error))
        else:
            prints[kind].append((code, pattern))
            simulated |= cube.simulated
    try:
        model = replace(learn_model(*prints, progress.part(0.5, 1)), simulated=simulated)
    except InputError as error:
        raise InputError(" ".join([f"{originals}: {error}", *left_out[:1]])) from None
    with staged(path.parent, [path.name], force=force) as scratch:
        save_model(scratch / path.name, model)
    return model, left_out
