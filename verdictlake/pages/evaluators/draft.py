"""A judge or rule that someone is editing. It outlives a visit to another page."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal
from uuid import uuid4

import streamlit as st

from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.visit import Visit
from warehouse.errors import NotFoundError, did_you_mean

if TYPE_CHECKING:
    from pipelines.grading.definitions import Saved

Fields = dict[str, Any]


@dataclass
class Draft:
    key: str
    fields: Fields
    revision: int | None
    """The one that was opened. Saving fails if it is no longer the latest."""
    is_edited: bool = False
    _layout: str = field(default_factory=lambda: uuid4().hex)
    _reshape: Callable[[], object] | None = None

    def key_of(self, *place: object) -> str:
        return ":".join(map(str, (self._layout, *place)))

    def widget(self, part: Fields, name: str, *place: object) -> dict[str, Any]:
        """Give the arguments that tie a widget to a field of this draft."""
        key = self.key_of(*place, name)

        # A click on a link ends an edit too, and then the form is not drawn again to return the value.
        def keep() -> None:
            part[name], self.is_edited = st.session_state[key], True

        return {"key": key, "on_change": keep}

    def text(self, part: Fields, name: str, label: str, *place: object, **options: Any) -> None:
        draw = st.text_area if "height" in options else st.text_input
        part[name] = draw(label, part.get(name) or "", **self.widget(part, name, *place), **options)

    def number(
        self, part: Fields, name: str, label: str, *place: object, step: float = 1, **options: Any
    ) -> None:
        value = None if part.get(name) is None else type(step)(part[name])
        spelling = "%g" if isinstance(step, float) else "%d"
        part[name] = st.number_input(
            label, value=value, step=step, format=spelling, **self.widget(part, name, *place), **options
        )

    def choice(
        self, part: Fields, name: str, label: str, choices: Sequence[Any], *place: object, **options: Any
    ) -> None:
        """Draw a selectbox whose first choice is the default."""
        choices = list(dict.fromkeys([*choices, part.get(name, choices[0])]))
        index = choices.index(part.get(name, choices[0]))
        part[name] = st.selectbox(label, choices, index, **self.widget(part, name, *place), **options)

    def adder(self, label: str, items: list[Fields], item: Fields, *place: object) -> None:
        if st.button(label, self.key_of(*place, label), icon=":material/add:", type="tertiary"):
            self._reshape = lambda: items.append(item)

    def remover(self, noun: str, items: list[Fields], index: int, *place: object) -> None:
        if st.button("Remove", self.key_of(*place, "remove"), help=f"Remove this {noun}", type="tertiary"):
            self._reshape = lambda: items.pop(index)

    def finish(self, latest: "Saved[Any] | None") -> None:
        """Call this once every widget has given its value, so that drawing the form again loses none."""
        if self._reshape:
            self._reshape()
            self._reshape, self._layout, self.is_edited = None, uuid4().hex, True
            st.rerun()
        if latest and latest.revision != self.revision:
            if not self.is_edited:
                self.close()
                st.rerun()
            ui.notice(
                f"{latest.saved_by} saved another version while you were editing, so yours cannot be saved "
                "over it. Copy what you need, then discard your changes to see theirs.",
                "warning",
            )

    def close(self) -> None:
        st.session_state.pop(self.key, None)


def find_saved(visit: Visit, kind: str, saved: "list[Saved[Any]]") -> "Saved[Any] | None":
    """Give the judge or rule that the URL names, or None for a new one."""
    visit.require_admin()
    by_name = {each.name: each for each in saved}
    if (name := visit.param("name")) and name not in by_name:
        raise NotFoundError(f'There is no {kind} "{name}".{did_you_mean(name, by_name)}')
    return by_name.get(name or "")


def open_draft(kind: str, saved: "Saved[Any] | None", new: Fields) -> Draft:
    key = f"draft:{kind}:{saved.name if saved else new}"
    if key not in st.session_state:
        fields = saved.value.model_dump(exclude_defaults=True) if saved else deepcopy(new)
        st.session_state[key] = Draft(key, fields, saved.revision if saved else None)
    draft: Draft = st.session_state[key]
    return draft


def filled(fields: Fields) -> Fields:
    """Leave out what was left empty, as a file would."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def show_actions(
    visit: Visit, kind: Literal["judge", "rule"], draft: Draft, save: Callable[[], None]
) -> None:
    with st.container(horizontal=True):
        is_saving = st.button(f"Save {kind}", type="primary")
        if st.button("Discard changes" if draft.is_edited else "Cancel", key="discard"):
            draft.close()
            visit.go("evaluators")
        is_retiring = False
        if draft.revision is not None:
            with st.popover("Retire"):
                ui.text(f"The {kind} stops grading. Its verdicts stay.")
                is_retiring = st.button(f"Retire this {kind}")
    with errors.shown_as_sentences():
        if is_saving:
            save()
        if is_retiring:
            visit.lake.retire(kind, draft.fields["name"])
            draft.close()
            ui.flash(f'The {kind} "{draft.fields["name"]}" is retired.')
            visit.go("evaluators")
