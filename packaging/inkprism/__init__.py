"""Inkprism: forensic document examination with spectral imaging.

Importing it is quick, since each name below is loaded only when it is first used. Wherever a document or a
file is wanted, its path will do, as a string or a `pathlib.Path`.

Documents
---------
open_cube, Cube, Kind, ReadOptions, Region, load_region, capture_simulated

Examinations
------------
Each returns a `Result`, which has an `outcome` and a `finding`, and can be written with `Result.export` and
read again with `load_result`.

examine_inks, compare_inks, choose_bands, compare_pages
    Inks.
find_writing, compute_map
    The text mask, and spectral maps.
separate_sides
    Show-through.
identify_writer, compare_writers, enrol_writers
    Handwriting.
check_code, enrol_codes, generate_code
    Printed codes.

Long work takes a `Progress`, which reports and cancels. Unusable input raises `InputError`.

Examples
--------
::

    import inkprism

    result = inkprism.examine_inks("cheque.h5")
    print(result.finding)
    result.export("results")
"""


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    import lazy_loader  # only now, since every command imports this package

    load, _, names = lazy_loader.attach_stub(__name__, __file__)
    return ["__version__", *names] if name == "__all__" else load(name)


def __dir__() -> object:
    return __getattr__("__all__")
