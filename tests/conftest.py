import os

import pytest
from hypothesis import settings

import gprlearn

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=["reference", "fast"])
def GPR(request):
    """Each path's model in turn."""
    return gprlearn.GPR if request.param == "fast" else gprlearn.reference.GPR
