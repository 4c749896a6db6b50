import pytest

from latentbold.imaging.preprocessing.ants import Ants


@pytest.fixture(scope="session")
def ants():
    with Ants(0) as session:
        yield session
