"""The bundled datasets. NOTICE.md credits their sources."""
