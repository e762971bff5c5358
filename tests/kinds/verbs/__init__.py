"""A file for each subject of verbs."""
