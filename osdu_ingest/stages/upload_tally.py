"""Counts the bytes of a task's uploads, for its progress and to bound what a kill would cost."""

from osdu_ingest.state.meter import UPLOADING, ByteCount, Meter

_SHARE_THAT_MAY_BE_AT_RISK = 0.03


class UploadTally:
    """Bytes are at risk while only this process knows where they were sent. After a kill they are sent again."""

    def __init__(self, bytes_to_send: int = 0) -> None:
        self.bytes_to_send = bytes_to_send
        self.bytes_at_risk = 0
        self.bytes_sent = ByteCount()

    @property
    def has_too_much_at_risk(self) -> bool:
        return self.bytes_at_risk > _SHARE_THAT_MAY_BE_AT_RISK * self.bytes_to_send

    def show_progress(self, meter: Meter) -> None:
        meter.progress(UPLOADING, self.bytes_sent.total, self.bytes_to_send)
