"""The stages in their order. This is the only list of them."""

from enum import Enum


class Stage(Enum):
    """Each has a folder of its name in `stages/`, a title in the report, and the task id of the DAG that we replace."""

    VALIDATE = "validate", "validate_manifest_schema_task"
    CHECK = "check references", "provide_manifest_integrity_task"
    SAVE = "save", "process_single_manifest_file_task"

    def __init__(self, title: str, task_id: str) -> None:
        self.title, self.task_id = title, task_id

    @property
    def folder(self) -> str:
        return self.name.lower()

    @property
    def earlier(self) -> list["Stage"]:
        return list(Stage)[: list(Stage).index(self)]

    @property
    def later(self) -> list["Stage"]:
        return list(Stage)[list(Stage).index(self) + 1 :]
