"""File names on plots."""


def tail(name: str, longest: int = 44) -> str:
    """A path that fits, cut at the front because its end is what tells it apart."""
    return name if len(name) <= longest else "…" + name[1 - longest :]
