"""Rows that come in partitions. Only `engine` knows that they are Dask's."""
