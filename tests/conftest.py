import pytest

from tests.support.shared import DATA


def pytest_runtest_setup(item):
    if item.get_closest_marker("realdata") and not DATA.is_dir():
        pytest.skip("the real data is not beside this checkout")
