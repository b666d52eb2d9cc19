"""How a job tells its caller what is happening."""


class Progress:
    """Ignores everything. The CLI and the pages pass subclasses that show it."""

    def update(self, task: str, done: int, total: int | None = None) -> None:
        """Report how far a named task has come."""

    def say(self, message: str) -> None:
        """Report something that the user should read now, as plain text."""


SILENT = Progress()
