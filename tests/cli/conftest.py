import json
from types import SimpleNamespace

import pytest

from mbformal.cli import main


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert status != 70, err
        return SimpleNamespace(
            status=status, out=out, err=err, json=json.loads(out) if out[:1] == "{" else None
        )

    return run
