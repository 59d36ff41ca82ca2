"""Brings a store to the current format."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from softmargin.errors import ConfigurationError
from softmargin.store.database import Database
from softmargin.store.tables import FORMAT


def stored_format(connection: Connection) -> int:
    """0 for an empty database."""
    if not inspect(connection).has_table("alembic_version"):
        return 0
    revision = connection.scalar(text("SELECT version_num FROM alembic_version")) or "0"
    if not revision.isdecimal():
        raise ConfigurationError("This database belongs to another program. Give Softmargin one of its own.")
    if int(revision) > FORMAT:
        raise ConfigurationError(
            f"This store has format {revision}, from a newer release, and this release reads up to format {FORMAT}. "
            "Upgrade Softmargin. The store was not changed."
        )
    return int(revision)


def migrate(database: Database) -> None:
    with database.read() as connection:
        if stored_format(connection) == FORMAT:
            return
    # Imported late: most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    with database.write() as connection:
        database.take_turn(connection, "migration")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        command.upgrade(config, "head")
