"""The gallery file.

Its keys are the field names of `Sample`, `Codebook`, `Matcher` and `Trials`: renaming one changes the format.
"""

import json
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.analysis.writers.codebook import Codebook
from inkprism.analysis.writers.encoder import Encoder
from inkprism.analysis.writers.gallery import Gallery, Model
from inkprism.analysis.writers.matcher import Matcher
from inkprism.analysis.writers.samples import Sample
from inkprism.analysis.writers.trials import Trials
from inkprism.core.formats.hdf5_files import check_format, create_hdf5, open_hdf5, reading

FORMAT = "inkprism-gallery"
FORMAT_VERSION = 1
ANONYMOUS_FORMAT_VERSION = 2
"""Later, so that a release which expects pictures refuses the file."""

_PICTURES = ("png", "path_png")
_COMPRESSED = {"compression": "gzip", "compression_opts": 1, "shuffle": True}


def save_gallery(path: Path, gallery: Gallery) -> None:
    """Write a gallery as a new file. The same gallery always gives the same bytes."""
    facts = [{k: v for k, v in vars(sample).items() if k not in _PICTURES} for sample in gallery.samples]
    record: dict[str, Any] = {"samples": facts}
    if gallery.is_anonymous:
        record["is_anonymous"] = True
    arrays = {}
    if model := gallery.model:
        record |= {"usual_size_px": model.encoder.usual_size_px, "learnt_at": model.learnt_at}
        pictures = [getattr(sample, name) for sample in gallery.samples for name in _PICTURES]
        arrays = {
            "pictures": np.frombuffer(b"".join(pictures), np.uint8),
            "picture_ends": np.cumsum([len(picture) for picture in pictures]),
            "vectors": model.vectors,
        }
        parts = {
            "path_codebook": model.encoder.paths,
            "outline_codebook": model.encoder.outlines,
            "path_matcher": model.paths,
            "outline_matcher": model.outlines,
            "trials": model.trials,
        }
        arrays |= {
            f"{name}/{key}": array for name, part in parts.items() for key, array in vars(part).items()
        }
    arrays["record"] = np.frombuffer(json.dumps(record).encode(), np.uint8)
    with create_hdf5(path) as file:
        version = ANONYMOUS_FORMAT_VERSION if gallery.is_anonymous else FORMAT_VERSION
        file.attrs.update(format=FORMAT, format_version=version)
        for name, array in arrays.items():
            # Every case keeps an anonymous copy, so there size matters more than speed.
            packing = _COMPRESSED if gallery.is_anonymous and array.nbytes > 50_000 else {}
            file.create_dataset(name, data=array, fletcher32=array.size > 0, **packing)


def load_gallery(path: Path) -> Gallery:
    """Read what `save_gallery` wrote."""
    with reading(path, "writer gallery"), open_hdf5(path) as file:
        check_format(file, FORMAT, ANONYMOUS_FORMAT_VERSION)
        record = json.loads(file["record"][()].tobytes())
        is_anonymous = record.get("is_anonymous", False)
        if not record["samples"]:
            return Gallery(is_anonymous=is_anonymous)

        def part(kind: Any, name: str) -> Any:
            return kind(*(file[name][field.name][()] for field in fields(kind)))

        joined = file["pictures"][()]
        pictures = [joined[start:end].tobytes() for start, end in pairwise([0, *file["picture_ends"][()]])]
        del joined
        described = zip(record["samples"], pictures[::2], pictures[1::2], strict=True)
        samples = tuple(Sample(png=ink, path_png=line, **facts) for facts, ink, line in described)
        encoder = Encoder(
            part(Codebook, "path_codebook"), part(Codebook, "outline_codebook"), record["usual_size_px"]
        )
        matchers = part(Matcher, "path_matcher"), part(Matcher, "outline_matcher")
        model = Model(encoder, record["learnt_at"], file["vectors"][()], *matchers, part(Trials, "trials"))
        return Gallery(samples, model, is_anonymous)
