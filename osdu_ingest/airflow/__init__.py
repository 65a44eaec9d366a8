"""The hook, the operators and the DAGs."""
