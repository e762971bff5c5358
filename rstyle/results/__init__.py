"""What verbs return, and each one's printed layout."""
