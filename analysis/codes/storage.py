"""The code model file: one checksummed JSON record.

Its keys are the field names of `CodeModel`, `DotNetwork` and `Channel`: renaming one changes the format.
"""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from inkprism.analysis.codes.channel import Channel
from inkprism.analysis.codes.model import CodeModel
from inkprism.analysis.codes.network import DotNetwork

FORMAT = "inkprism-code-model"
FORMAT_VERSION = 1


def save_model(path: Path, model: CodeModel) -> None:
    """Write a model as a new file. It holds no template, so it gives no secret away."""
    from inkprism.core.formats.hdf5_files import create_hdf5

    record = json.dumps(asdict(model), default=np.ndarray.tolist).encode()
    with create_hdf5(path) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        file.create_dataset("record", data=np.frombuffer(record, np.uint8), fletcher32=True)


def load_model(path: Path) -> CodeModel:
    """Read what `save_model` wrote."""
    from inkprism.core.formats.hdf5_files import check_format, open_hdf5, read_array, reading

    with reading(path, "code model"), open_hdf5(path) as file:
        check_format(file, FORMAT, FORMAT_VERSION)
        record = json.loads(
            read_array(file, "record", None).tobytes(),
            object_hook=lambda part: {k: np.array(v) if isinstance(v, list) else v for k, v in part.items()},
        )
        kinds = {"network": DotNetwork, "original_channel": Channel, "copy_channel": Channel}
        return CodeModel(
            **record | {name: record[name] and kind(**record[name]) for name, kind in kinds.items()}
        )
