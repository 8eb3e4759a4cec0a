import pytest
from helpers.swinging import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
