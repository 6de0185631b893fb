"""One package for each thing that a user does, and the catalogue of those that are examinations."""

from inkprism.app.engine.catalogue import Catalogue, Listing

CATALOGUE = Catalogue(
    {
        name: Listing(summary, f"{__name__}.{declaration}")
        for name, summary, declaration in (
            ("inks", "count the inks on a page and label their strokes", "inks.count:INKS"),
            ("inks compare", "say whether the inks of two entries differ", "inks.compare:ENTRIES"),
            ("inks bands", "propose a few bands that keep marked inks apart", "inks.bands:BANDS"),
            ("pages", "compare the paper and ink of several pages", "inks.pages:PAGES"),
            ("mask", "find the writing in a cube or a scan", "mask:MASK"),
            ("map", "export a map that brings out spectral differences", "maps.examination:MAP"),
            ("view", "keep a band or a colour view as a result", "views.bookmark:VIEW"),
            ("separate", "remove show-through from the sides of a sheet", "separate.examination:SEPARATE"),
            (
                "writers identify",
                "rank a gallery's writers for questioned writing",
                "writers.identify:IDENTIFY",
            ),
            ("writers compare", "compare two documents, with a gallery as reference", "writers.compare:PAIR"),
            ("codes check", "check questioned prints against a model", "codes.check:CHECK"),
        )
    }
)

BATCH_SHORTHANDS = {kind: ("map", {"kind": kind, "writing_only": True}) for kind in ("mnf", "pca", "anomaly")}
"""Further names that a batch knows, each for an examination with some of its settings."""
