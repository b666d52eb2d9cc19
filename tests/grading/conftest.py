import pytest

from pipelines.models import caller
from tests.support.provider import Provider


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key-1234567")
    with Provider() as server:
        yield server


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.005)
