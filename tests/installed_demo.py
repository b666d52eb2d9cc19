"""Installs the product into an empty environment outside the checkout, and sees the demo serve its pages.

It installs a wheel built here, or else the requirement that is given, such as `git+file:///path`.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.browser import HEADLESS, App, chromium
from tests.support.paths import ROOT
from tests.support.servers import free_port, serving

UV = [sys.executable, "-m", "uv", "--quiet"]


def install(folder, requirement=None):
    if requirement is None:
        subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
        [requirement] = folder.glob("*.whl")
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "env"], check=True)
    python = folder / "env" / "bin" / "python"
    subprocess.run([*UV, "pip", "install", "--python", python, requirement], check=True)
    return python.with_name("verdictlake")


def main(requirement=None):
    with TemporaryDirectory() as name, chromium() as browser:
        folder, port = Path(name), free_port()
        command = [install(folder, requirement), "demo", "--port", port]
        environment = {name: value for name, value in os.environ.items() if "VERDICTLAKE" not in name}
        with serving(command, port, folder / "demo.log", seconds=300, cwd=folder, env=environment | HEADLESS):
            app = App(browser, f"http://127.0.0.1:{port}")
            app.visit().shows("numeric_invariant")
            app.visit("runs").shows("billing")
            app.visit("campaigns").shows("completed")
    print("The installed demo serves its pages.")


if __name__ == "__main__":
    main(*sys.argv[1:])
