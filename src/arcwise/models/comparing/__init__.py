"""Comparing and clustering items, with no labels and no fitting."""
