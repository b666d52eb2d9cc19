import pytest

from pipelines.models import caller
from tests.support.browser import browser, open_app  # noqa: F401
from tests.support.provider import Provider


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key-1234567")
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.005)
    with Provider() as server:
        yield server
