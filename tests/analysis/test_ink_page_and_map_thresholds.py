import dataclasses
import importlib
import json

import pytest


@pytest.mark.parametrize("family", ["inks", "page", "spectral"])
def test_thresholds_can_be_recorded_and_cannot_be_changed(family):
    thresholds = importlib.import_module(f"inkprism.analysis.{family}.thresholds").THRESHOLDS
    record = dataclasses.asdict(thresholds)
    assert json.loads(json.dumps(record, allow_nan=False)) == record
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(thresholds, next(iter(record)), 0)
