from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.expectations import expected_calls, expected_texts
from pipelines.grading.graders.reading.turns import calls_of
from pipelines.run import Run


def tool_selection(run: Run, _: Options) -> Finding:
    """Give one point for each expected tool that was called, and each forbidden one that was not."""
    wanted = expected_texts(run, "tools") or list(dict.fromkeys(call["name"] for call in expected_calls(run)))
    forbidden = expected_texts(run, "forbidden_tools")
    called = {call.name for call in calls_of(run) if call.name}
    if not wanted and not forbidden:
        if run.expected.get("tools") != []:
            return NotApplicable("The run names no expected tools.")
        return [Criterion("no tool", int(not called), 1, f"Called: {', '.join(sorted(called)) or 'none'}.")]
    criteria = [
        Criterion.passed(tool, "Called.") if tool in called else Criterion.failed(tool, "Never called.")
        for tool in wanted
    ]
    criteria += [
        Criterion.failed(f"not {tool}", "Called, though forbidden.")
        if tool in called
        else Criterion.passed(f"not {tool}", "Forbidden, and never called.")
        for tool in forbidden
    ]
    if others := sorted(called.difference(wanted, forbidden)):
        criteria.append(Criterion.info("other tools", f"Also called: {', '.join(others)}."))
    return criteria


GRADER = CodeGrader(
    name="tool_selection",
    group="Decisions",
    measures="The expected tools were called, and no forbidden one.",
    needs="expected.tools, expected.tool_calls or expected.forbidden_tools",
    expects=("tools", "tool_calls", "forbidden_tools"),
    reads_steps=True,
    grade=tool_selection,
)
