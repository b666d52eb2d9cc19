"""Members and their notice choices, spend, and the audit log."""

from verdictlake.pages.kit import ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.pages.settings.audit import show_audit
from verdictlake.pages.settings.members import show_members
from verdictlake.pages.settings.spend import show_spend

_TABS = {
    "members": ("Members and alerts", show_members),
    "spend": ("Spend", show_spend),
    "audit": ("Audit log", show_audit),
}


def show(visit: Visit) -> None:
    chosen = ui.url_tabs("tab", {name: label for name, (label, _) in _TABS.items()})
    _TABS[chosen][1](visit)


PAGE = Page("Settings", "settings", show, ":material/settings:", 90)
