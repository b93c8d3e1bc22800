"""Builds a dataset folder in three steps: strip the corpora to a spool on disk, deal out the documents, write files."""
