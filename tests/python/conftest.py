import os

import hypothesis
import pytest

import warpkey as wk

hypothesis.settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("quick")

# JAX would otherwise take most of the GPU's memory from the other libraries.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(scope="session")
def gpu():
    if wk.cuda_device_count() == 0:
        pytest.skip("no GPU")
    return "cuda:0"


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")
