"""Reads a YAML file into a pydantic model, with errors that name the line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from warehouse.errors import VerdictlakeError, did_you_mean

M = TypeVar("M", bound=BaseModel)
Place = Sequence[str | int]

_MAX_VALUES = 2_000_000
_MAX_DEPTH = 100
_PROBLEMS_SHOWN = 5
_NOT_A_NUMBER = re.compile(r"[-+]?(0[0-9_xb]\w*|[0-9_]+(:[0-9._]+)+)")


class _Loader(yaml.CSafeLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Keep a postcode or a time as text. YAML 1.1 reads 02134 as 1116, and 1:30 as 90."""
        if kind is yaml.ScalarNode and _NOT_A_NUMBER.fullmatch(value):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)


@dataclass(frozen=True)
class Document:
    """Values from a file, or from a caller's dict, which has no lines."""

    values: Any
    name: str = ""
    root: yaml.Node | None = None

    def validated(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.values)
        except ValidationError as error:
            problems = [self.problem(each["loc"], _in_words(each, model)) for each in error.errors()]
            raise VerdictlakeError("\n".join(list(dict.fromkeys(problems))[:_PROBLEMS_SHOWN])) from None

    def problem(self, place: Place, message: str) -> str:
        steps = []
        value = self.values
        for key in place:
            try:
                value = value[key]
            except (LookupError, TypeError):
                break
            name = value.get("name", value.get("id")) if isinstance(value, dict) else None
            steps.append(f".{key}" if isinstance(key, str) else f'["{name}"]' if name else f"[{key + 1}]")
        return ": ".join(filter(None, [self.where(place), "".join(steps).lstrip("."), message]))

    def where(self, place: Place) -> str:
        if (node := self.root) is None:
            return self.name
        line = node.start_mark.line
        for key in place:
            if isinstance(node, yaml.MappingNode):
                found = [(name, inner) for name, inner in node.value if name.value == str(key)]
            else:
                is_item = isinstance(node, yaml.SequenceNode) and isinstance(key, int)
                found = [(item, item) for item in node.value[key:][:1]] if is_item else []
            if not found:
                break
            line, node = found[0][0].start_mark.line, found[0][1]
        return f"{self.name}:{line + 1}"


def read_settings(path: Path | str, model: type[M]) -> M:
    return read_document(path).validated(model)


def read_document(path: Path | str) -> Document:
    try:
        return parse_document(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise VerdictlakeError(f"{path}: cannot read it: {error.strerror}.") from error


def parse_document(text: str | bytes, name: str) -> Document:
    try:
        _refuse_deep_nesting(text)
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            raise VerdictlakeError(f"{name}: the file is empty.")
        for count, node in enumerate(_nodes(root)):
            if count > _MAX_VALUES:
                raise VerdictlakeError(
                    f"{name}: it holds more than {_MAX_VALUES:,} values, aliases included."
                )
            _refuse_repeated_keys(node)
        return Document(loader.construct_document(root), name, root)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = ' Put a star in quotes: "*".' if "alias" in (error.context or "") else ""
        raise VerdictlakeError(f"{name}{line}: this is not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise VerdictlakeError(f"{name}: this is not valid YAML in UTF-8: {error}") from None


def _refuse_deep_nesting(text: str | bytes) -> None:
    """The C loader recurses, and would crash the process."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise ValueError(f"it nests more than {_MAX_DEPTH} levels deep.")


def _nodes(root: yaml.Node) -> Iterator[yaml.Node]:
    """Visit an aliased node each time that it is used, as validation will."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, yaml.CollectionNode):
            waiting += [inner for _, inner in node.value] if node.id == "mapping" else node.value  # type: ignore[attr-defined]


def _refuse_repeated_keys(node: yaml.Node) -> None:
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f'the key "{key.value}" is there twice'
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)


def _in_words(error: Any, model: type[BaseModel]) -> str:
    key, given = error["loc"][-1] if error["loc"] else "", error["input"]
    match error["type"]:
        case "extra_forbidden":
            known = _keys_at(model, error["loc"][:-1])
            hint = did_you_mean(str(key), known) or (f" The keys are {', '.join(known)}." if known else "")
            return f'there is no key "{key}".{hint}'
        case "missing":
            return f"`{key}` is missing."
        case "model_type" | "dict_type":
            return "must be keys with values."
        case "string_type" if callable(given):
            name = f"{given.__module__}:{getattr(given, '__name__', 'NAME')}"
            return f'must be text. Name the function: "{name}".'
        case "string_type" if not isinstance(given, dict | list | None):
            return f"must be text, but YAML reads it as {given}. Put it in quotes."
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return str(message if message.endswith((".", "?")) else f"{message}.")


def _keys_at(model: Any, place: Place) -> list[str]:
    for key in place:
        if key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation), None)
            if model is None:
                return []
    return list(model.model_fields)


def _models_in(annotation: Any) -> Iterator[Any]:
    if hasattr(annotation, "model_fields"):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)
