"""Who may log in, and how each of them hears of alerts."""

from typing import Any

import streamlit as st

from pipelines.alerts import channels
from pipelines.alerts.members import ROLES
from verdictlake.display import html
from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted

_COLUMNS = (5, 2, 1.5, 1.5, 1.5)
_EDIT = "member-edit"


def show_members(visit: Visit) -> None:
    ui.heading("Members", "Viewers read and give stars. Admins also edit, grade and spend.")
    if edit := st.session_state.pop(_EDIT, None):
        with errors.shown_as_sentences():
            _save(visit, *edit)
    members = visit.lake.members().to_dicts()
    with st.container(border=True, gap="xsmall"):
        for member in members:
            _show_member(visit, member)
        if not members:
            ui.text("No members yet. Add yourself as an admin, to get alerts by mail.", muted=True)
    if visit.viewer.is_admin:
        _offer_to_add(visit, is_first=not members)
    _show_channels(visit)


def _show_member(visit: Visit, member: dict[str, Any]) -> None:
    email, is_admin = member["email"], visit.viewer.is_admin
    name, role, mail, bell, remove = st.columns(_COLUMNS, vertical_alignment="center")
    with name:
        ui.show(html.join(email, email == visit.viewer.name and html.badge("you")))
    label = ui.escape_markdown(f"Role of {email}")
    role.selectbox(
        label, ROLES, label_visibility="collapsed", disabled=not is_admin, **_editing(member, "role")
    )
    is_locked = not (is_admin or email == visit.viewer.name)
    mail.checkbox("Mail", disabled=is_locked, **_editing(member, "by_email"))
    bell.checkbox("Bell", disabled=is_locked, **_editing(member, "by_bell"))
    if is_admin and remove.button("Remove", key=f"remove:{email}", type="tertiary"):
        with errors.shown_as_sentences():
            visit.require_admin()
            visit.lake.remove_member(email)
            ui.flash(f"Removed {email}.")
            st.rerun()


def _editing(member: dict[str, Any], field: str) -> dict[str, Any]:
    """Make a widget show what is stored, and save only what this person changes: others edit too."""
    key = f"{field}:{member['email']}"
    st.session_state[key] = member[field]

    def note_edit() -> None:
        st.session_state[_EDIT] = member["email"], field, st.session_state[key]

    return {"key": key, "on_change": note_edit}


def _save(visit: Visit, email: str, field: str, value: Any) -> None:
    if field == "role" or email != visit.viewer.name:
        visit.require_admin()
    if visit.lake.member(email):  # Someone may have removed them since the page was drawn.
        visit.lake.set_member(email, **{field: value})
        ui.flash(f"Saved {email}.")
        st.rerun()


def _offer_to_add(visit: Visit, *, is_first: bool) -> None:
    with (
        st.form("new-member", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        email = st.text_input("Email address", placeholder="ada@example.com", width=320)
        role = st.selectbox("Role", ROLES, ROLES.index("admin" if is_first else "viewer"), width=130)
        is_asked = st.form_submit_button("Add member", type="primary")
    if is_asked:
        with errors.shown_as_sentences():
            visit.require_admin()
            if known := visit.lake.member(email):
                ui.notice(f"{known.email} is a member already.")
                return
            ui.flash(f"Added {visit.lake.set_member(email, role=role).email}.")
            st.rerun()


def _show_channels(visit: Visit) -> None:
    ui.heading("Mail and webhooks", "Their URLs are secrets, so each job reads them from its environment.")
    has_mail, hooks = bool(channels.mail_url()), len(channels.webhook_urls())
    ui.table(
        ["Channel", "Variable", "For this app"],
        [
            [
                "Mail",
                channels.MAIL_VARIABLE,
                html.badge("set", "good") if has_mail else html.badge("not set"),
            ],
            [
                "Slack and webhooks",
                channels.WEBHOOKS_VARIABLE,
                html.badge(counted(hooks, "URL"), "good") if hooks else html.badge("not set"),
            ],
        ],
    )
    if st.button("Send a test", disabled=not (visit.viewer.is_admin and (has_mail or hooks))):
        visit.require_admin()
        with st.spinner("Sending"):
            problems = visit.lake.send_test_alert()
        for recipient, problem in problems.items():
            ui.notice(f"{recipient}: {problem or 'sent'}.", "error" if problem else "success")
