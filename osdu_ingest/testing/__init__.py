"""Help for testing code that loads manifests."""

from osdu_ingest.testing.builders import manifest, record, reference, well, wellbore, work_product

__all__ = ["manifest", "record", "reference", "well", "wellbore", "work_product"]
