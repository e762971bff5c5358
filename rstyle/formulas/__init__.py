"""R's formula language: text to tree, tree to text, and tree to terms."""
