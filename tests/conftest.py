import os
import subprocess
import sys
from uuid import uuid4

import pytest

import verdictlake
from tests.support import s3
from tests.support.paths import SHARED_DATA


@pytest.fixture(autouse=True)
def _no_ambient_settings(monkeypatch):
    """Keep tests from a developer's own lake, mail server and webhooks."""
    for name in [name for name in os.environ if name.startswith("VERDICTLAKE_")]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def _own_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which every process spawned later would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def lake(tmp_path):
    return verdictlake.Lake(tmp_path / "lake")


@pytest.fixture
def cli(lake, tmp_path):
    """Run the real command on the test's lake, and check its exit code."""

    def run(*arguments, exit_code=0, **options):
        command = [sys.executable, "-m", "verdictlake", "--lake", lake.path, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)
        assert done.returncode == exit_code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("The public sample files are not beside this checkout, in ../shared/data.")
    return SHARED_DATA


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory):
    if not s3.has_server():
        pytest.skip("SeaweedFS (`weed`) is not on PATH.")
    with s3.s3_server(tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture
def s3_proxy(s3_port, monkeypatch):
    """Stands between the product and a real S3 server, to which the AWS settings point."""
    with s3.Proxy(s3_port) as proxy:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in s3.aws_settings(proxy.server_port).items():
            monkeypatch.setenv(name, value)
        yield proxy


@pytest.fixture
def s3_lake(s3_proxy):
    return verdictlake.Lake(f"s3://{s3.BUCKET}/{uuid4().hex}")
