import pytest


@pytest.fixture(scope="session")
def spm(shared):
    return shared / "reference/spm12"
