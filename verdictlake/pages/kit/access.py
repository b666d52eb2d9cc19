"""Who may see the pages, and who may change things."""

import ipaddress
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from verdictlake.lake import Lake

NO_LOGIN = "--no-login"
LOGIN_NEEDED = (
    "Other machines could reach this app, and it has no login. Add an [auth] section for your OpenID Connect "
    f"provider to .streamlit/secrets.toml, or pass {NO_LOGIN} to let everyone who can reach it read, edit "
    "and spend."
)


@dataclass(frozen=True)
class Viewer:
    name: str
    is_admin: bool
    is_logged_in: bool = False


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def has_login() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def admit(lake: "Lake") -> Viewer | None:
    """Say who is looking, or None if they have yet to log in. Refuse anyone who may not enter."""
    if has_login():
        return _member(lake) if st.user.is_logged_in else None
    if _is_private():
        from warehouse.change import current_actor  # The server starts listening before DuckDB is loaded.

        return Viewer(current_actor(), is_admin=True)
    if NO_LOGIN in sys.argv:
        return Viewer("anonymous", is_admin=True)
    raise VerdictlakeError(f"{LOGIN_NEEDED} With Streamlit's command: streamlit run app.py -- {NO_LOGIN}")


def _is_private() -> bool:
    # A server on loopback that answers to other names is open to a proxy, or to DNS rebinding.
    names = st.get_option("server.allowedHosts")
    return bool(names) and all(map(is_loopback, [st.get_option("server.address"), *names]))


def _member(lake: "Lake") -> Viewer:
    email = str(st.user.get("email") or "").lower()
    if not email or str(st.user.get("email_verified")).lower() == "false":
        raise VerdictlakeError("Your login provider gave no verified email address, so you cannot enter.")
    if member := lake.member(email):
        return Viewer(member.email, member.is_admin, is_logged_in=True)
    raise VerdictlakeError(
        f"{email} is not a member. An admin can add you under Settings, or with: verdictlake members add"
    )
