from streamlit.testing.v1 import AppTest

from tests.support.browser import browser, open_app  # noqa: F401

ADA, BO = "ada@example.com", "bo@example.com"
MONEY = "Was $40, now $25 for plan_a_b <b>"


def test_the_bell_leads_to_the_runs_behind_an_alert_and_an_admin_edits_members(job, lake, open_app, mail):  # noqa: F811
    job.watch()([1] * 4 + [0.2] * 6, run={"agent": MONEY}, reasoning="The amount is *wrong*.")
    app = open_app(lake).visit("settings")
    app.click("Alerts 1").click(f"Low score: {MONEY}, accuracy 0.52").shows("The amount is *wrong*.")
    assert f"{MONEY}: q scored accuracy 0.52" in app.text()
    app.click("Alerts 1").click("Mark all as read")
    assert app.page.get_by_role("button", name="Alerts 1").count() == 0
    app.page.keyboard.press("Escape")
    app.click(job.runs[-1].run_id)
    assert app.params()["run"] == job.runs[-1].run_id

    app.click("Settings").fill("Email address", "Ada@example.com").click("Add member").shows(f"Added {ADA}")
    app.click("Send a test").shows(f"{ADA}: sent.")
    assert len(mail.to(ADA)) == 1
    app.page.get_by_text("Mail", exact=True).first.click()
    app.shows(f"Saved {ADA}")
    assert lake.members().select("role", "by_email", "by_bell").row(0) == ("admin", False, True)
    app.click("Audit log").shows("member updated")
    app.click("Spend").shows("Billable runs")


def settings_as(path, email):
    from verdictlake import Lake
    from verdictlake.pages.bell import show_bell
    from verdictlake.pages.kit.access import Viewer
    from verdictlake.pages.kit.visit import Filters, Visit
    from verdictlake.pages.settings import show

    lake = Lake(path)
    visit = Visit(lake, Viewer(email, lake.member(email).is_admin, is_logged_in=True), Filters(), {})
    show(visit)
    show_bell(visit)


def opened_by(lake, email):
    lake.set_member(ADA, role="admin")
    lake.set_member(BO)
    page = AppTest.from_function(settings_as, args=(lake.path, email), default_timeout=120).run()
    assert not page.exception
    return page


def test_a_viewer_changes_only_their_own_notice_choices(job, lake):
    job.watch()([0] * 10)
    page = opened_by(lake, BO)
    assert [box.key for box in page.checkbox if not box.disabled] == [f"by_email:{BO}", f"by_bell:{BO}"]
    assert all(box.disabled for box in page.selectbox)
    assert [button.label for button in page.button if not button.disabled] == ["Mark all as read"]
    page.checkbox(key=f"by_bell:{BO}").uncheck().run()
    assert not lake.member(BO).by_bell
    assert [button.label for button in page.button if not button.disabled] == []


def test_an_admin_who_was_demoted_meanwhile_changes_nothing(lake):
    page = opened_by(lake, ADA)
    lake.set_member(BO, role="admin")
    lake.set_member(ADA, role="viewer")
    page.selectbox(key=f"role:{ADA}").select("admin").run()
    page.checkbox(key=f"by_email:{ADA}").uncheck().run()
    assert lake.members().select("role", "by_email").rows() == [("viewer", False), ("admin", True)]


def test_each_person_has_their_own_unread_count(job, lake):
    (first,) = job.watch(window=1)([0])
    job([1, 0])
    lake.mark_alerts_read(ADA, until=first.fired_at)
    assert (lake.unread_alerts(ADA), lake.unread_alerts(BO)) == (1, 2)
