"""Mail and webhooks, through Apprise. Their URLs are secrets, so they come from the environment alone."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from pipelines.alerts.members import read_members
from pipelines.alerts.notice import Notice
from warehouse.snapshot import Snapshot

MAIL_VARIABLE = "VERDICTLAKE_MAIL_URL"
WEBHOOKS_VARIABLE = "VERDICTLAKE_WEBHOOK_URLS"

_MAIL_SCHEMES = ("mailto", "mailtos")
# Apprise passes plain text on as it is, and chat services find mentions and links even there.
_CHAT_MARKUP = re.compile(r"<(?=[!@#]|\w+:)|@(?=everyone|here|channel|all)")


@dataclass(frozen=True)
class Recipient:
    name: str
    """What messages call them: a member's address, or a webhook's place in its list."""
    url: str = field(repr=False)
    member_since: datetime | None = None

    @cached_property
    def stored_name(self) -> str:
        """What the lake calls them. A webhook is known by its URL, since jobs may list different ones."""
        if self.member_since:
            return self.name
        # Slow and short, so that a password in the URL cannot be worked out from it.
        digest = hashlib.scrypt(os.fsencode(self.url), salt=b"verdictlake", n=2**14, r=8, p=1, dklen=4)
        return f"webhook {digest.hex()}"

    def tell(self, notice: Notice) -> str | None:
        """Send a notice, and give what went wrong, if anything did."""
        from apprise import Apprise, AppriseAsset
        from apprise.plugins import url_to_dict

        variable = MAIL_VARIABLE if self.member_since else WEBHOOKS_VARIABLE
        settings = url_to_dict(self.url)
        is_mail = settings and settings["schema"] in _MAIL_SCHEMES
        if self.member_since:
            if not is_mail:
                return f"{variable} is not like mailtos://user:password@smtp.example.com?from=me@example.com"
            settings |= {"targets": [self.name], "cc": None, "bcc": None}
        # A service with a limit on length, such as Discord, would otherwise refuse a long notice every time.
        settings = settings and {"overflow": "upstream" if is_mail else "split"} | settings
        service = settings and Apprise.instantiate(settings, AppriseAsset(app_id="verdictlake"))
        if not service:
            return f"its URL in {variable} is incomplete, or not one that Apprise knows"
        result = Apprise(service).notify(
            notice.html if is_mail else _inert(notice.text),
            notice.title if is_mail else _inert(notice.title),
            notify_type="warning",
            body_format="html" if is_mail else "text",
        )
        if result:
            return None
        # Only Apprise's warnings are free of secrets, and they do not tell a wrong login from a wrong host.
        cause = " ".join(line.message for line in result.logs()).rstrip(".") or "there was no answer"
        return f"{cause} (check the host, port, login and sender in {variable})" if is_mail else cause


def _inert(text: str) -> str:
    return _CHAT_MARKUP.sub("\\g<0>\N{WORD JOINER}", text)


def mail_url() -> str:
    return os.environ.get(MAIL_VARIABLE, "").strip()


def webhook_urls() -> list[str]:
    return [url for url in re.split(r"\s+|,(?=\s|\w+://|$)", os.environ.get(WEBHOOKS_VARIABLE, "")) if url]


def all_recipients(snapshot: Snapshot) -> list[Recipient]:
    """Give everyone whom this process can tell."""
    members = read_members(snapshot).values() if mail_url() else []
    return [
        *(Recipient(each.email, mail_url(), each.email_since) for each in members if each.by_email),
        *(Recipient(f"webhook {place}", url) for place, url in enumerate(webhook_urls(), start=1)),
    ]
