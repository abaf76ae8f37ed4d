"""``arcwise info``."""

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json
from arcwise.cli._paths import INPUT, Command


@click.command(cls=Command)
@click.argument("file", type=INPUT)
@option.json
def info(file: str, as_json: bool, **_: object) -> None:
    """Say what a model or a study holds.

    FILE is a saved model, a folder NAME.review, or the table or folder that was reviewed. Nothing is changed.
    """
    from arcwise.study.describe import describe

    facts = describe(file)
    if as_json:
        return echo_json(facts)
    for name, value in facts.items():
        heading = name.replace("_", " ").capitalize()
        if not isinstance(value, dict | list):
            echo(f"{heading}: {_in_words(value)}")
        elif value:
            echo(f"{heading}:")
            lines = (
                [f"{key}: {_in_words(own)}" for key, own in value.items()]
                if isinstance(value, dict)
                else value
            )
            for line in lines:
                echo(f"  {line}")


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count:,} {name}" for name, count in value.items())
    return (
        {True: "yes", False: "no"}[value]
        if isinstance(value, bool)
        else "none"
        if value is None
        else str(value)
    )
