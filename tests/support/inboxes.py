"""A real mail server and a webhook on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.servers import free_port

PASSWORD = "s3cret-Tr0ub4dor"
HOOK_TOKEN = "hook-T0k3n-8841"


class MailServer:
    def __init__(self):
        self.mails = []
        self.refused = set()
        self.port = free_port()
        self.url = f"mailto://robot:{PASSWORD}@127.0.0.1:{self.port}?from=alerts@example.com"

    def start(self):
        self._controller = Controller(
            self, "127.0.0.1", self.port, ready_timeout=60, authenticator=self._check, auth_require_tls=False
        )
        self._controller.start()

    def stop(self):
        self._controller.stop(no_assert=True)

    def to(self, address):
        return [mail for mail in self.mails if mail["X-Delivered-To"] == address]

    def _check(self, server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    async def handle_DATA(self, server, session, envelope):
        if self.refused & set(envelope.rcpt_tos):
            return "452 Mailbox full"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail["X-Delivered-To"] = ",".join(envelope.rcpt_tos)
        self.mails.append(mail)
        return "250 OK"


def html_of(mail):
    return mail.get_body("html").get_content()


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Hook)
        self.posts = []
        self.status = 200
        self.on_post = lambda: None
        self.url = f"json://127.0.0.1:{self.server_port}/{HOOK_TOKEN}"


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.on_post()
        if self.server.status == 200:
            self.server.posts.append(post)
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def mail(monkeypatch):
    server = MailServer()
    server.start()
    monkeypatch.setenv("VERDICTLAKE_MAIL_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def webhook(monkeypatch):
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("VERDICTLAKE_WEBHOOK_URLS", server.url)
        yield server
        server.shutdown()
