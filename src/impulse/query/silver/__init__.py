"""The silver tables under their internal names, checked and filtered."""
