"""R's formula language: from a parsed formula to its parts and terms."""
