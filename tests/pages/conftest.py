from tests.support.browser import browser, open_app  # noqa: F401
