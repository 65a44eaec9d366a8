"""What a record is: ids, references, equality, findings and limits. No I/O."""
