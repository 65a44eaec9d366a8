"""A pool of threads that does not hold up a stage that fails or is interrupted."""

from concurrent.futures import ThreadPoolExecutor
from typing import Literal


class Pool(ThreadPoolExecutor):
    """Does not wait for its threads on leaving its `with` block, since their calls may hang."""

    def __exit__(self, *_: object) -> Literal[False]:
        self.shutdown(wait=False, cancel_futures=True)
        return False
