"""What needs no model: tables of counts, summaries of data, and tests."""
