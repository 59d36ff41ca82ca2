"""Commands for a release routine: aliases and history."""

from typing import TYPE_CHECKING, Annotated

import typer

from softmargin.cli.options import AsJson, Model, Url

if TYPE_CHECKING:
    from softmargin.client import Alias, HistoryEntry

AliasName = Annotated[str, typer.Argument(metavar="ALIAS", help="Such as production.", show_default=False)]

alias = typer.Typer(name="alias", help="Set, remove or roll back a name for a version.", no_args_is_help=True)


@alias.command("set")
def set_alias(
    model: Model,
    name: AliasName,
    version: Annotated[str, typer.Argument(help="A version's number, another alias or latest.", show_default=False)],
    protected: Annotated[
        bool | None,
        typer.Option(help="Keep the model from being deleted while the alias stands.", show_default=False),
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Point an alias at a version."""
    from softmargin.cli.session import session

    with session(url) as service:
        number = int(version) if version.isdecimal() else service.client.version(model, version).version
        before = service.client.model(model).aliases.get(name)
        moved = service.client.set_alias(model, name, number, protected=protected, from_version=before)
        _show_move(moved, before, as_json)


@alias.command("remove")
def remove_alias(model: Model, name: AliasName, url: Url = None) -> None:
    """Remove an alias. Its version stays."""
    from softmargin.cli import terminal
    from softmargin.cli.session import session

    with session(url) as service:
        service.client.delete_alias(model, name)
        terminal.say(f"{model}: removed {name}.")


@alias.command("rollback")
def roll_back_alias(model: Model, name: AliasName, url: Url = None, as_json: AsJson = False) -> None:
    """Undo an alias's last move or its removal. A second rollback undoes the first."""
    from softmargin.cli.session import session

    with session(url) as service:
        before = service.client.model(model).aliases.get(name)
        _show_move(service.client.roll_back_alias(model, name), before, as_json)


def history(
    model: Model,
    of_alias: Annotated[str | None, typer.Option("--alias", help="Only the entries of this alias.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Show who created and deleted a model's versions and moved its aliases, newest first."""
    from softmargin.cli import terminal
    from softmargin.cli.session import session

    with session(url) as service:
        entries = list(service.client.history(model, alias=of_alias))
        if as_json:
            terminal.show_json(entries)
        else:
            rows = ((f"{entry.at:%Y-%m-%d %H:%M:%S}", entry.actor or "-", _change(entry)) for entry in entries)
            terminal.show_table(rows, ("time (UTC)", "actor", "change"))


def _change(entry: "HistoryEntry") -> str:
    if entry.action == "alias_set":
        return _move(str(entry.alias), entry.previous_version, entry.version, bool(entry.protected))
    if entry.action == "alias_removed":
        return f"removed {entry.alias} from version {entry.version}"
    return f"{entry.action} version {entry.version}"


def _move(name: str, before: int | None, after: int, protected: bool) -> str:
    move = (
        f"set {name} to version {after}"
        if before in (None, after)
        else f"moved {name} from version {before} to {after}"
    )
    return move + " (protected)" * protected


def _show_move(moved: "Alias", before: int | None, as_json: bool) -> None:
    from softmargin.cli import terminal

    if as_json:
        terminal.show_json(moved)
    else:
        terminal.say(f"{moved.model}: {_move(moved.alias, before, moved.version, moved.protected)}.")


COMMANDS = (history,)
