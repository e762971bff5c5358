"""Mixed models, after Bates, Mächler, Bolker and Walker (2015)."""
