"""Serves the pages."""

import gc
import logging
import os
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path
from threading import Thread

import streamlit as st

from verdictlake.pages.kit import access
from warehouse.errors import VerdictlakeError

_SCRIPT = str(Path(__file__).parents[1] / "entry" / "workbench.py")


def serve(
    lake_path: str | None, host: str = "127.0.0.1", port: int | None = None, no_login: bool = False
) -> None:
    """Serve until interrupted, and open a browser where there is one. With no port, take a free one."""
    if lake_path:
        os.environ["VERDICTLAKE_LAKE"] = lake_path
    is_shared = no_login or access.has_login()
    if not is_shared and not access.is_loopback(host):
        raise VerdictlakeError(f"--host {host}: {access.LOGIN_NEEDED}")
    # Looking for a login read the config, so Streamlit would take ours for an edit that needs a restart.
    logging.getLogger("streamlit.config").addFilter(lambda record: "please restart" not in str(record.msg))
    # Streamlit reads the config.toml beside the script that it finds here.
    sys.argv = [_SCRIPT, access.NO_LOGIN] if no_login else [_SCRIPT]
    settings = {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": ["*"] if is_shared else [host, "127.0.0.1", "localhost"],
        "browser.gatherUsageStats": False,
        # Its greeting looks up this machine's public address, and puts an advertisement on the pages.
        "logger.hideWelcomeMessage": True,
    }
    with suppress(KeyboardInterrupt):
        st.App(_SCRIPT, lifespan=_greet).run(config=settings)


@asynccontextmanager
async def _greet(_: st.App) -> AsyncIterator[None]:
    """Say where the pages are, now that the port is settled."""
    host = st.get_option("server.address")
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    url = f"http://{name}:{st.get_option('server.port')}"
    print(f"Serving on {host}. Open {url}, and press Ctrl+C to stop.", file=sys.stderr)
    Thread(target=_load_pages, daemon=True).start()
    if not st.get_option("server.headless"):
        Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield


def _load_pages() -> None:
    """Import what the first page needs while the browser is still fetching Streamlit's scripts."""
    usual_turn = sys.getswitchinterval()
    sys.setswitchinterval(usual_turn / 20)  # Or each read of a script would wait out a turn of this thread.
    gc.disable()  # Imports make many objects and no garbage.
    try:
        import_module("verdictlake.pages.kit.shell").all_pages()
        for name in ("warehouse.figures.scan", "pandas", "verdictlake.charts"):
            import_module(name)
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(usual_turn)
