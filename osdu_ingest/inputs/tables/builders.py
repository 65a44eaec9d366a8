"""Compiles a record of a map, once for each table, so that a row costs only a few calls."""

from typing import Any

from osdu_ingest.common.json_text import excerpt, pointer
from osdu_ingest.inputs.tables.cells import Cell, TableFault
from osdu_ingest.inputs.tables.fields import Build, FieldCompiler, Node, Unreadable
from osdu_ingest.inputs.tables.templates import Each, RecordTemplate, Slot, Steps, Text, has_derived_ids, nodes
from osdu_ingest.inputs.tables.values import CellFault, as_text
from osdu_ingest.records.ids import KIND, entity_type
from osdu_ingest.schemas.field_types import FieldType

_NAMES = ("acl", "legal")


class RecordBuilder:
    """Makes one record of a map from a row's cells."""

    def __init__(self, template: RecordTemplate, kind: str, fields: FieldCompiler, schema: FieldType) -> None:
        self.kind, self._fields = kind, fields
        self.has_derived_ids, self.needs_id = has_derived_ids(template), "id" in template
        self.collecting = [steps for steps, node in nodes(template) if isinstance(node, Each)]
        self.columns: dict[str, list[Slot]] = {}  # by the path of a field, with * for any position in a list
        members = {"id": Node(None), "kind": Node(None, kind)} if self.needs_id else {"kind": Node(None, kind)}
        for key in (key for key in template if key != "kind"):
            members[key] = self._compile(template[key], schema.member(key), (key,))
        if not any(build for build, _ in members.values()):
            raise TableFault(f"The map's record of the kind {kind} uses only variables, and no column.")
        # Options such as --owner change a record's ACL and legal block in place, so each record needs a copy.
        self._blocks = [key for key in _NAMES if isinstance(members.get(key, Node(None)).otherwise, dict)]
        self._build = _object(members)

    def build(self, cells: list[Cell]) -> dict[str, Any] | None:
        record: dict[str, Any] | None = self._build(cells)
        for key in self._blocks if record else ():
            record[key] = record[key].copy()  # type: ignore[index]
        return record

    def _compile(self, template: Any, kind: FieldType, steps: Steps) -> Node:
        if isinstance(template, Text):
            return self._text(template, kind, steps)
        if isinstance(template, dict):
            members = {
                key: self._compile(each, kind.member(key, template), (*steps, key)) for key, each in template.items()
            }
            constants = {key: value for key, (build, value) in members.items() if value is not None or not build}
            if not any(build for build, _ in members.values()):
                return Node(None, constants)
            # Top-level blocks stay even if their cells are empty. So does an object that holds a collected list.
            stays = len(steps) == 1 or any(steps == each[: len(steps)] for each in self.collecting)
            return Node(_object(members), constants if stays and (constants or steps == ("data",)) else None)
        if isinstance(template, list | Each):
            return self._list(template, kind.item(), steps)
        if template is not None and kind.type == "string":
            return self._text(Text((as_text(template),)), kind, steps)
        return Node(None, template)

    def _text(self, text: Text, kind: FieldType, steps: Steps) -> Node:
        is_name = steps[0] in _NAMES or any(str(part).startswith("<namespace>:") for part in text.parts[:1])
        parts = self._fields.filled(text)
        if is_name or any(isinstance(part, Slot) for part in text.parts):
            fill = self._fields.placeholders.fill_name
            parts = [fill(part) if isinstance(part, str) and (is_name or "{{" in part) else part for part in parts]
        if used := [part for part in parts if isinstance(part, Slot)]:
            path = pointer(*("*" if isinstance(step, int) else step for step in steps))
            self.columns.setdefault(path, []).extend(used)
        try:
            return self._fields.field(Text(tuple(parts)), kind, entity_type(self.kind) if steps == ("id",) else None)
        except CellFault as fault:
            place = f"The map's value at {pointer(*steps)} does not fit {self.kind}."
            raise TableFault(" ".join(filter(None, [place, str(fault), fault.hint]))) from None

    def _list(self, template: list[Any] | Each, kind: FieldType, steps: Steps) -> Node:
        templates = [template.item] if isinstance(template, Each) else template
        items = [self._compile(each, kind, (*steps, position)) for position, each in enumerate(templates)]
        constants = [value for build, value in items if not build]
        if len(constants) == len(items):
            return Node(None, constants)
        if kind.type in ("number", "integer") and len(items) > 1:
            return Node(self._numbers(items, templates))

        def build_list(cells: list[Cell]) -> list[Any] | None:
            made = []
            for build, value in items:
                if not build or (value := build(cells)) is not None:
                    made.append(value)
            return made if len(made) > len(constants) else None

        return Node(build_list, constants or None)

    def _numbers(self, items: list[Node], templates: list[Any]) -> Build:
        """In a list such as coordinates, each number's position gives its meaning, so an empty cell is a fault."""
        fault = CellFault("The cell is empty, but later numbers of its list are not.")

        def build_numbers(cells: list[Cell]) -> list[Any] | None:
            made = [build(cells) if build else value for build, value in items]
            if None not in made:
                return made
            if all(value is None for value, (build, _) in zip(made, items, strict=True) if build):
                return None
            while made[-1] is None:
                made.pop()
            if None in made:
                gap = made.index(None)
                made[gap] = Unreadable(self._fields.column_of(*self._fields.columns_in(templates[gap])), "", fault)
                self._fields.unreadable.append(made[gap])
            return ["" if value is None else value for value in made]

        return build_numbers


def kind_of(template: RecordTemplate, fields: FieldCompiler) -> str:
    parts = fields.filled(template["kind"])
    kind = "".join(part if isinstance(part, str) else f"{{{{{part.name}}}}}" for part in parts)
    if not KIND.fullmatch(kind := fields.placeholders.fill_name(kind)):
        raise TableFault(
            f"The map's kind {excerpt(kind)} must read authority:source:type:major.minor.patch, and use no column."
        )
    return kind


def _object(members: dict[str, Node]) -> Build:
    start = {key: value for key, (_, value) in members.items()}
    varying = [(key, build, value is None) for key, (build, value) in members.items() if build]

    def build_object(cells: list[Cell]) -> dict[str, Any] | None:
        made, is_filled = start.copy(), False
        for key, build, goes in varying:
            if (value := build(cells)) is not None:
                made[key], is_filled = value, True
            elif goes:
                del made[key]
        return made if is_filled else None

    return build_object
