"""Judges and rules: their list, and a form for each."""

from verdictlake.pages.evaluators import judge_form, listing, rule_form
from verdictlake.pages.kit.page import Page

PAGE = Page("Evaluators", "evaluators", listing.show, ":material/gavel:", 30)
JUDGE_FORM = Page("Edit judge", "edit-judge", judge_form.show, subject="name", untitled="New judge")
RULE_FORM = Page("Edit rule", "edit-rule", rule_form.show, subject="name", untitled="New rule")
