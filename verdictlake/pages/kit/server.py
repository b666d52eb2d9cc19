"""Serves the pages."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from threading import Thread

from warehouse.errors import VerdictlakeError

_SCRIPT = str(Path(__file__).parents[1] / "entry" / "workbench.py")


def serve(
    lake_path: str | None, host: str = "127.0.0.1", port: int | None = None, no_login: bool = False
) -> None:
    """Serve until interrupted, and open a browser where there is one. With no port, take a free one."""
    from streamlit import config
    from streamlit.web import bootstrap

    from verdictlake.pages.kit import access

    if lake_path:
        os.environ["VERDICTLAKE_LAKE"] = lake_path
    # Flags, because a config.toml in the user's folders must not undo these.
    flags: dict[str, object] = {
        "server_address": host,
        "server_port": port,
        "server_showEmailPrompt": False,
        "browser_gatherUsageStats": False,
        "logger_hideWelcomeMessage": not access.is_loopback(host),
    }
    config._main_script_path = _SCRIPT  # As `streamlit run` does, to find the config beside the script.
    bootstrap.load_config_options(flags)
    is_shared = no_login or access.has_login()
    if not is_shared and not access.is_loopback(host):
        raise VerdictlakeError(f"--host {host}: {access.LOGIN_NEEDED}")
    flags["server_allowedHosts"] = ["*"] if is_shared else [host, "127.0.0.1", "localhost"]
    config.set_option("server.allowedHosts", flags["server_allowedHosts"])
    if not access.is_loopback(host):
        # Streamlit's own greeting would ask an outside service for this machine's public address.
        print(f"Serving on {host}, port {config.get_option('server.port')}.", file=sys.stderr)
    Thread(target=_load_pages, daemon=True).start()
    bootstrap.run(_SCRIPT, False, [access.NO_LOGIN] if no_login else [], flags)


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
