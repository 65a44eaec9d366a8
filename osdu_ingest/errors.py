"""Errors that stop a load. A bad record is never one of them: it is a finding."""


class IngestError(Exception):
    """The base of every error that this package raises on purpose."""


class UsageError(IngestError):
    """Wrong usage or settings, or no readable input. Trying again unchanged will not help."""


class PlatformError(IngestError):
    """The platform was unavailable or refused the credentials. Running again finishes the load."""


class TransientError(PlatformError):
    """One failed attempt that is worth repeating: 429, 5xx, a timeout, a broken connection or a garbled reply."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class UnusableSchema(IngestError):
    """A schema exists but cannot be applied. It costs the records of its kind, never the load."""
