import re

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.grading.graders.reading.values import leaves, parsed
from pipelines.run import Run

_MARKUP = {
    kind: re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for kind, pattern in {
        "table": r"\|.*\n[ |:]*-[ :-]*\|[ |:-]*$|<table\b",
        "chart": r"^ *```(?:chart|mermaid|vega|plotly)|<svg\b|<canvas\b|!\[[^\]\n]{0,80}(?:chart|graph|plot)",
        "list": r"^ *(?:[-*+•]|\d+[.)]) +\S.*\n(?:.*\n){0,5}? *(?:[-*+•]|\d+[.)]) +\S|<[ou]l\b",
        "code": r"^ *```(?!chart|mermaid|vega|plotly)\w*\n[^`]+```|<pre\b",
        "image": r"!\[[^\]\n]{0,200}\]\(|<img\b|data:image/",
        "link": r"https?://\S",
        "json": r"^ *```json\b",
        "text": r"\w",
    }.items()
}
_KIND_KEYS = {"type", "kind", "view", "modality", "component"}
_DRAWING_TOOL = re.compile(r"^(?:render|show|draw|display|create|make)_(\w+)|^plot")


def output_modality(run: Run, _: Options) -> Finding:
    """Give one point for each expected kind of view. Saying "see the table" is not showing one."""
    if not (wanted := expected_texts(run, "modality")):
        return NotApplicable("The run names no expected kind of view.")
    shown = _views(run)
    has = f"The answer has: {', '.join(sorted(shown)) or 'nothing'}."
    return [Criterion(kind, int(kind.lower() in shown), 1, has) for kind in wanted]


def _views(run: Run) -> set[str]:
    output = parsed(run.output)
    texts = [(key, value) for key, value in leaves(output) if isinstance(value, str)]
    shown = {kind for kind, markup in _MARKUP.items() if any(markup.search(text) for _, text in texts)}
    declared = [text.lower() for key, text in texts if key in _KIND_KEYS]
    if isinstance(output, dict):
        declared += [key for key, value in output.items() if key in _MARKUP and value]
    if isinstance(output, dict | list):
        shown.add("json")
    tools = (_DRAWING_TOOL.match(step.name or "") for step in run.tool_steps if not step.error)
    declared += [tool[1] or "chart" for tool in tools if tool]
    # A `bar_chart` is a chart too.
    return shown.union(declared, (re.split(r"[\W_]", kind)[-1] for kind in declared))


GRADER = CodeGrader(
    name="output_modality",
    group="Answer",
    measures="The answer includes the expected kind of view: table, chart, list, code, image, link or json.",
    needs="expected.modality",
    expects=("modality",),
    grade=output_modality,
)
