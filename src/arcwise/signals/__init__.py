"""The kinds of item, and the files that hold them."""
