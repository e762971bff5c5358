"""How well scores separate two classes."""
