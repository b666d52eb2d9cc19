"""Campaigns: their list, the wizard, a report, and the comparison of two."""

from verdictlake.pages.campaigns import comparison, listing, report, wizard
from verdictlake.pages.kit.page import Page

PAGE = Page("Campaigns", "campaigns", listing.show, ":material/science:", 60, needs_lake=False)
WIZARD = Page("New campaign", "new-campaign", wizard.show, needs_lake=False)
REPORT = Page("Campaign", "campaign", report.show, subject="id")
COMPARISON = Page("Compare campaigns", "compare-campaigns", comparison.show)
