"""The command that shows what a linear model goes by."""

from typing import Annotated

import typer

from softmargin.cli.options import AsJson, Model, Ref, Url


def weights(
    model: Model,
    version: Ref = "latest",
    limit: Annotated[int, typer.Option(min=1, help="How many features to show.")] = 20,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Show a linear model's largest weights, after scaling. A positive one speaks for class +1."""
    from softmargin.cli import terminal
    from softmargin.cli.session import session

    with session(url) as service:
        answer = service.client.weights(model, version=version, limit=limit)
        if as_json:
            terminal.show_json(answer)
        else:
            rows = ((item.feature, f"{item.weight:+.4g}") for item in answer.items)
            terminal.show_table(rows, ("feature", "weight"), numeric=(1,))


COMMANDS = (weights,)
