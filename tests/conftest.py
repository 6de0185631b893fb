import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from inkprism.app.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def inkprism(capsys):
    """Runs the command line in this process: ``inkprism("info", path, "--json").json``."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run
