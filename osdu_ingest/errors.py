"""Errors that stop a load. A bad record is never one of them: it is a finding."""


class IngestError(Exception):
    """The base of every error that this package raises on purpose."""


class UsageError(IngestError):
    """Wrong usage or settings, or no readable input. Trying again unchanged will not help."""


class InvalidSettings(UsageError, ValueError):
    """A setting or an option has a value that it cannot have."""

    def __init__(self, faults: list[tuple[tuple[int | str, ...], str]]) -> None:
        super().__init__(faults)
        self.faults = faults  # each with the steps that lead to its setting

    def __str__(self) -> str:
        return "\n".join(f"{'.'.join(map(str, steps)) or 'settings'}: {text}" for steps, text in self.faults)


class PlatformError(IngestError):
    """The platform was unavailable, and running again finishes the load; or it denied access."""


class AccessDenied(PlatformError):
    """The credentials are wrong or lack a role. Running again does not help until that is corrected."""

    # Stages and tasks hand an error on as its text, in which these words mark a denial.
    OPENING = "Access was denied."

    def __str__(self) -> str:
        text = super().__str__()
        return text if text.startswith(self.OPENING) else f"{self.OPENING} {text}"


class HistoryError(PlatformError):
    """The history cannot be read or written. The load stops as in an outage, before any write that it would miss."""


class TransientError(PlatformError):
    """One failed attempt that is worth repeating: 429, 5xx, a timeout, a broken connection or a garbled reply."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: float = 0, may_still_run: bool = False
    ) -> None:
        super().__init__(message)
        self.status = status
        self.token_status: int | None = None  # what the identity provider answered, if the attempt ended there
        self.retry_after = retry_after
        self.may_still_run = may_still_run  # the request may have reached the service, whose own answer never came


class UnusableSchema(IngestError):
    """A schema exists but cannot be applied. It costs the records of its kind, never the load."""


class Refusal(PlatformError):
    """A 4xx answer. A caller that understands it turns it into findings; any other stops the load."""

    def __init__(self, description: str, status: int, reason: str, message: str, from_service: bool) -> None:
        super().__init__(description)
        self.status = status
        self.reason = reason
        self.message = message
        self.from_service = from_service  # False for a gateway's page, which says nothing about any record


class Forbidden(Refusal, AccessDenied):
    """A 403. Unless a caller finds that it is about one record, it is about the credentials."""


class UploadFailed(IngestError):
    """One dataset's files cannot be uploaded. It costs that dataset, never the load."""
