"""Detection on observations as they arrive."""
