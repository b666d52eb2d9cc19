"""What surrounds every page: the login, the menu, the heading and the filters."""

from functools import cache
from pathlib import Path

import streamlit as st
from markupsafe import Markup

from verdictlake.display import html
from verdictlake.lake import Lake
from verdictlake.pages.bell import show_bell
from verdictlake.pages.kit import access, errors, ui
from verdictlake.pages.kit.filter_bar import show_filters
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import HOME, Filters, Visit
from warehouse.change import ACTOR
from warehouse.discovery import instances_in

_FOLDER = Path(__file__).parent
_NEW_DATA_SECONDS = 20


@cache
def all_pages() -> dict[str, Page]:
    pages = sorted(instances_in("verdictlake.pages", Page), key=lambda page: page.order or 0)
    return {page.path: page for page in pages}


def show_app() -> None:
    st.set_page_config(page_icon=_FOLDER / "icon.svg", layout="wide", initial_sidebar_state=200)
    routes = {
        path: st.Page(lambda: None, title=f"{page.title} · verdictlake", url_path=path, default=path == HOME)
        for path, page in all_pages().items()
    }
    route = st.navigation(list(routes.values()), position="hidden")
    route.run()
    page = all_pages()[route.url_path or HOME]
    st.html(str(html.stylesheet()))
    st.html(_FOLDER / "shell.css")
    with errors.shown_as_sentences():
        lake = _lake()
        if viewer := _admitted(lake):
            ACTOR.set(viewer.name)
            visit = Visit(lake, viewer, Filters.from_url(page.filters).resolved(lake), routes)
            with st.sidebar:
                _show_menu(visit, page)
            _show_page(visit, page)


@cache
def _lake() -> Lake:
    return Lake()


def _admitted(lake: Lake) -> access.Viewer | None:
    viewer = None
    with errors.shown_as_sentences():
        viewer = access.admit(lake)
    if viewer is None and access.has_login():
        if st.user.is_logged_in:
            st.button("Log out", on_click=st.logout)
        else:
            ui.empty("verdictlake", "Log in to see where your agents' quality stands.")
            with st.container(horizontal_alignment="center"):
                st.button("Log in", on_click=st.login, type="primary")
            _run_script("keep_link.js")
    return viewer


def _show_menu(visit: Visit, current: Page) -> None:
    ui.show(Markup('<a class="vl-brand" href="{}">verdictlake</a>').format(visit.link(HOME)))
    # The subject of a page, such as the agent on its own page, is no filter that the viewer chose.
    params = visit.params(**({current.subject: None} if current.subject else {}))
    with st.container(gap="xxsmall", key="menu"):
        for path, page in all_pages().items():
            if page.order is not None:
                st.page_link(
                    visit.routes[path], label=page.title, icon=page.icon, query_params=params, width="stretch"
                )
    if visit.lake.exists():
        with errors.shown_as_sentences():
            show_bell(visit)
        st.fragment(_offer_new_data, run_every=_NEW_DATA_SECONDS)(visit.lake, visit.lake_version)
    if visit.viewer.is_logged_in:
        ui.text(f"{visit.viewer.name}\n{'Admin' if visit.viewer.is_admin else 'Viewer'}", muted=True)
        st.button("Log out", on_click=st.logout, type="tertiary", icon=":material/logout:")
    _run_script("links.js")
    ui.scroll_if_asked()


def _run_script(name: str) -> None:
    script = (_FOLDER / name).read_text(encoding="utf-8")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _offer_new_data(lake: Lake, shown_version: str) -> None:
    """Offer rather than redraw, so that nothing moves under someone who is reading."""
    is_stale = lake.store.snapshot().version != shown_version
    if is_stale and st.button("Show new data", icon=":material/refresh:", width="stretch"):
        st.rerun()


def _show_page(visit: Visit, page: Page) -> None:
    if page.needs_lake and not visit.lake.exists():
        visit.go("import")
    subject = visit.param(page.subject) if page.subject else None
    with st.container(horizontal=True, vertical_alignment="center", key="header"):
        kind = html.muted(page.title) if subject else ""
        ui.show(Markup("<h1>{}</h1>").format(html.join(kind, subject or page.untitled or page.title)))
        show_filters(visit, [name for name in page.filters if name != page.subject])
    ui.show_flash()
    with st.container(key=f"page-{page.path}"), errors.shown_as_sentences():
        page.show(visit)
