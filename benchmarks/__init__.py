"""Time rstyle beside R and its Python peers. README.md says how."""
