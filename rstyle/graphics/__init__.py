"""R's plots, drawn on matplotlib, which loads when the first one is made."""
