"""The peers, each installed from its own packages into an environment of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock

from benchmarks.harness import WORK
from tests.support.servers import free_port, serving

PACKAGES = {
    # Its server imports a class that OpenTelemetry 1.46 removed.
    "phoenix": ["arize-phoenix", "arize-phoenix-evals", "openai", "opentelemetry-sdk<1.46"],
    "mlflow": ["mlflow"],
    "inspect": ["inspect-ai", "openai"],
    "deepeval": ["deepeval"],
}

PEER_ENVIRONMENT = os.environ | {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_TELEMETRY_ENABLED": "false",
}


def peer_python(name: str) -> Path:
    """Give the peer's interpreter, installing the peer first if need be."""
    folder = WORK / "peers" / name
    python, marker = folder / "bin" / "python", folder / "installed"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not marker.exists():
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
            install = ["pip", "install", "--compile-bytecode", "--python", python, *PACKAGES[name]]
            subprocess.run([*uv, *install], check=True)
            marker.touch()
    return python


def peer_version(name: str) -> str:
    script = f"from importlib.metadata import version; print(version({PACKAGES[name][0]!r}))"
    return subprocess.check_output([peer_python(name), "-c", script], text=True).strip()


@contextmanager
def phoenix_server(folder: Path) -> Iterator[str]:
    """Serve Phoenix on its default SQLite store."""
    port = free_port()
    settings = {
        "PHOENIX_WORKING_DIR": str(folder),
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_GRPC_PORT": str(free_port()),
    }
    command = [peer_python("phoenix").with_name("phoenix"), "serve"]
    with serving(command, port, folder / "server.log", env=PEER_ENVIRONMENT | settings):
        yield _once_healthy(f"http://127.0.0.1:{port}", "/healthz")


@contextmanager
def mlflow_server(folder: Path) -> Iterator[str]:
    """Serve MLflow on SQLite, with one worker per core."""
    port = free_port()
    command = [
        *(peer_python("mlflow"), "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port),
        *("--backend-store-uri", f"sqlite:///{folder}/mlflow.db", "--workers", os.cpu_count()),
    ]
    # Its job runner is of no use here, and would take a share of the cores.
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with serving(command, port, folder / "server.log", env=PEER_ENVIRONMENT | settings, cwd=folder):
        yield _once_healthy(f"http://127.0.0.1:{port}", "/health")


def _once_healthy(url: str, path: str) -> str:
    for _ in range(1200):
        with suppress(httpx.TransportError):
            if httpx.get(url + path).is_success:
                return url
        time.sleep(0.1)
    raise RuntimeError(f"{url} did not become healthy.")
