"""The estimators, and comparing, clustering and evaluating with them."""
