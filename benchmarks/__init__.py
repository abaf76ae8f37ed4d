"""Each feature beside its fastest peer. Every module here has a `rows()` that yields `timing.Row`s."""
