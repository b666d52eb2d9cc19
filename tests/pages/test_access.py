"""Who gets in, against a real OpenID Connect provider on loopback."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import HEADLESS, App, serving_lake
from tests.support.paths import ROOT
from tests.support.rows import add_verdicts
from tests.support.servers import free_port, serving

REFUSAL = "Other machines could reach this app, and it has no login"
CONFIG = {
    "judges": [{"name": "done", "builtin": "completion"}],
    "rules": [{"name": "everyday", "agents": ["*"], "judges": ["done"]}],
}
# The provider needs an older Authlib than the app should be tested with, so uv gives it an environment.
PROVIDER = [sys.executable, "-m", "uv", "tool", "run", "--with", "authlib<1.7", "oidc-provider-mock@0.3.4"]
SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "a-long-phrase-that-only-this-test-ever-uses"
client_id = "verdictlake"
client_secret = "for-tests"
server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"
"""
# Runs app.py under the given settings, with no server and no socket.
DRAW = """
import sys
from streamlit import config
from streamlit.testing.v1 import AppTest

config.set_option("server.address", sys.argv[2] or None)
config.set_option("server.allowedHosts", sys.argv[3].split())
print(*(each.proto.body for each in AppTest.from_file(sys.argv[1], default_timeout=120).run().get("html")))
"""


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_the_command_refuses_to_serve_beyond_loopback_without_a_login(cli, host):
    assert REFUSAL in cli("app", "--host", host, exit_code=2, timeout=120).stderr


@pytest.mark.parametrize(
    ("address", "hosts", "arguments", "is_refused"),
    [
        ("0.0.0.0", "localhost", [], True),
        ("", "localhost", [], True),
        ("127.0.0.1", "*", [], True),
        ("0.0.0.0", "*", ["--no-login"], False),
    ],
)
def test_the_pages_refuse_too_however_the_app_was_started(
    lake, tmp_path, address, hosts, arguments, is_refused
):
    add_verdicts(lake, [1.0])
    command = [sys.executable, "-c", DRAW, ROOT / "app.py", address, hosts, *arguments]
    drawn = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True).stdout
    assert (REFUSAL in drawn) == is_refused
    assert ("<h1>Overview" in drawn) != is_refused


def test_streamlit_run_listens_on_loopback_only_and_calls_nobody(browser, lake, tmp_path):
    add_verdicts(lake, [1.0])
    port, requests = free_port(), []
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port", port]
    with serving(command, port, tmp_path / "log", cwd=tmp_path, env=os.environ | HEADLESS) as server:
        app = App(browser, f"http://127.0.0.1:{port}")
        app.page.on("request", lambda request: requests.append(request.url))
        app.visit(end="2026-12-01").shows("accuracy 1.00")
        sockets = psutil.Process(server.pid).net_connections()
        app.page.context.close()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    assert all(url.startswith(app.url) for url in requests)


def test_the_command_greets_in_its_own_words_opens_a_browser_and_stops_on_ctrl_c(tmp_path):
    port, log = free_port(), tmp_path / "log"
    os.mkfifo(opened := tmp_path / "opened")
    desktop = {
        "STREAMLIT_SERVER_HEADLESS": "false",
        "BROWSER": f"sh -c 'echo %s > {opened}'",
        "HOME": str(tmp_path),
    }
    command = [sys.executable, "-m", "verdictlake", "app", "--port", port]
    with serving(command, port, log, cwd=tmp_path, env=os.environ | desktop) as server:
        assert opened.read_text() == f"http://127.0.0.1:{port}\n"
        server.send_signal(signal.SIGINT)
        assert server.wait() == 0
    assert f"http://127.0.0.1:{port}" in log.read_text()
    assert "streamlit" not in log.read_text().lower()


def test_members_log_in_viewers_only_read_and_give_stars_and_the_audit_log_names_them(
    browser, lake, tmp_path
):
    (run,) = add_verdicts(lake, [0.5])
    lake.apply(CONFIG)
    lake.set_member("ana@example.com", role="admin")
    lake.set_member("ben@example.com", role="viewer")
    port, provider = free_port(), free_port()
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(SECRETS.format(port=port, provider=provider))

    def log_in(email):
        app = App(browser, url)
        # The provider's own page asks for a stylesheet from the web.
        app.page.route(
            lambda address: not address.startswith("http://127.0.0.1:"), lambda route: route.abort()
        )
        app.visit("eval", run=run.run_id)
        assert "Because." not in app.text()
        app.page.get_by_role("button", name="Log in").click()
        app.page.locator('input[name="sub"]').fill(email)
        app.page.get_by_role("button", name="Authorize").click()
        app.page.wait_for_url(f"{url}/**")
        return app.settle()

    with (
        serving([*PROVIDER, "--port", provider], provider, tmp_path / "oidc.log"),
        serving_lake(lake.path, port=port, log=tmp_path / "app.log", cwd=tmp_path) as url,
    ):
        stranger = log_in("eve@example.com").shows("eve@example.com is not a member")
        assert "Because." not in stranger.visit("eval", run=run.run_id).text()

        viewer = log_in("Ben@Example.com").shows("Because.")
        assert viewer.params() == {"run": run.run_id}
        assert "Grade again" not in viewer.text()
        viewer.give_stars(4).shows("Your grade is saved")
        assert "Pause" not in viewer.visit("evaluators").shows("everyday").text()
        viewer.visit("edit-rule", name="everyday").shows("Only an admin can do that")
        viewer.visit("import").shows("Only an admin can upload")
        lake.remove_member("ben@example.com")
        viewer.click("Overview").shows("is not a member")

        admin = log_in("ana@example.com").visit("evaluators").click("Pause")
        expect(admin.page.get_by_role("button", name="Resume")).to_be_visible()
        for app in (stranger, viewer, admin):
            app.page.context.close()

    assert lake.sql("select reviewer, stars from human_grades").rows() == [("ben@example.com", 4)]
    audit = lake.sql("select actor, subject from audit where actor like '%@%' order by happened_at").rows()
    assert audit == [("ben@example.com", run.run_id), ("ana@example.com", "everyday")]
