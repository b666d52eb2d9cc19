"""What the wizard has been told so far."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pipelines.campaigns.catalog import Catalog
    from pipelines.campaigns.plan import Plan
    from pipelines.campaigns.test_sets import Test, TestSet


@dataclass
class Draft:
    step: int = 0
    name: str = ""
    type: Literal["support", "agent"] = "support"
    targets: list[str] = field(default_factory=list)
    """Those that a file configured. Anything else that is typed can only ever be a model."""
    model: str = ""
    system_prompt: str = ""
    iterations: int = 1
    grader_model: str | None = None
    graders: dict[str, bool] = field(default_factory=dict)
    string_match: str = "all"
    test_sets: list[str] = field(default_factory=list)
    typed: list["Test"] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    unticked: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of a test set's name and a test's id."""

    def setup(self, catalog: "Catalog") -> dict[str, Any]:
        """Give the fields of a campaign's file, without its graders and tests."""
        typed = {"model": self.model.strip(), "system_prompt": self.system_prompt.strip() or None}
        return {
            "name": self.name.strip(),
            "type": self.type,
            "targets": [catalog.targets[name] for name in self.targets] + [typed] * bool(typed["model"]),
            "iterations": self.iterations,
            "grader_model": catalog.grader_models.get(self.grader_model or "", self.grader_model),
            "string_match": self.string_match,
        }

    def offered_sets(self, catalog: "Catalog") -> list["TestSet"]:
        """Give the tests that can be ticked: the chosen sets' with a chosen tag, and all typed ones."""
        from pipelines.campaigns.plan import only_tests
        from pipelines.campaigns.test_sets import TestSet

        loaded = [catalog.sets[name].usable() for name in self.test_sets]
        tagged = only_tests(loaded, lambda test: not self.tags or not set(self.tags).isdisjoint(test.tags))
        return tagged + ([TestSet(name="typed", tests=self.typed)] if self.typed else [])

    def ticked_sets(self, catalog: "Catalog") -> list["TestSet"]:
        return [
            each.model_copy(update={"tests": tests})
            for each in self.offered_sets(catalog)
            if (tests := [test for test in each.tests if (each.name, test.id) not in self.unticked])
        ]

    def why_not(self, sets: list["TestSet"]) -> dict[str, str | None]:
        """Say of each grader why it cannot be chosen with these test sets, if it cannot."""
        from pipelines.campaigns.plan import why_unavailable
        from pipelines.grading.graders import all_graders

        return {
            name: why_unavailable(grader, self.type, bool(self.grader_model), sets)
            for name, grader in all_graders().items()
        }

    def ticked_graders(self, catalog: "Catalog") -> list[str]:
        reasons = self.why_not(catalog.usable_sets)
        return [name for name, reason in reasons.items() if not reason and self.graders.get(name, True)]

    def plan(self, catalog: "Catalog") -> "Plan":
        """Leave out the graders that need data which the ticked tests lack."""
        from pipelines.campaigns.catalog import plan_of

        reasons = self.why_not(sets := self.ticked_sets(catalog))
        graders = [name for name in self.ticked_graders(catalog) if not reasons[name]]
        return plan_of(self.setup(catalog) | {"graders": graders}, sets)
