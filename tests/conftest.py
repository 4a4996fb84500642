import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and known values that lies beside a developer's checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "known_values.json").exists():
        pytest.skip("needs the data folder ../shared")
    return folder


@pytest.fixture(scope="session")
def known(shared):
    return json.loads((shared / "known_values.json").read_text())
