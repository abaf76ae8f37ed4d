"""A study: recordings, hits and verdicts, and the precision, effort and survey that are read from them."""
