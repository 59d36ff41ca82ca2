"""Opens the store that the settings name."""

from contextlib import suppress

from softmargin.errors import ConfigurationError, StorageUnavailable
from softmargin.private_files import FOLDER_MODE
from softmargin.settings import Settings
from softmargin.store.database import Database, reporting_outages
from softmargin.store.datasets import Datasets
from softmargin.store.jobs import Jobs
from softmargin.store.migrate import migrate, stored_format
from softmargin.store.registry import Registry
from softmargin.store.sqlite import FILE_NAME, SQLiteDatabase
from softmargin.store.tables import FORMAT


def _database(settings: Settings) -> Database:
    if settings.database_url is None:
        return SQLiteDatabase(settings.data_dir / FILE_NAME)
    from softmargin.store.postgres import PostgresDatabase

    return PostgresDatabase(settings.database_url.get_secret_value())


class Store:
    """The registry, data sets and jobs of one database. It connects on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.database = _database(settings)
        self.registry = Registry(self.database)
        self.datasets = Datasets(self.database)
        self.jobs = Jobs(self.database, settings)

    def prepare(self) -> None:
        """Creates or migrates the store, or says why it cannot be used."""
        local = self.database.is_local
        try:
            if local:
                with reporting_outages():
                    self._settings.data_dir.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
            migrate(self.database)
            self.database.prepare_files()
        except StorageUnavailable as error:
            setting = f"SOFTMARGIN_DATA_DIR ({self._settings.data_dir})" if local else "SOFTMARGIN_DATABASE_URL"
            raise ConfigurationError(f"The store cannot be opened. Check {setting}: {error.__cause__}") from None

    def require(self) -> int:
        """Returns the store's format, or raises if there is no store. Nothing is created or migrated."""
        if self.database.is_local and not (self._settings.data_dir / FILE_NAME).is_file():
            raise ConfigurationError(
                f"There is no store in {self._settings.data_dir.absolute()}. This command opens the store itself, and "
                "not through SOFTMARGIN_URL: run it with the service's SOFTMARGIN_DATA_DIR or SOFTMARGIN_DATABASE_URL."
            )
        with self.database.read() as connection:
            if not (number := stored_format(connection)):
                raise ConfigurationError("This database holds no store. `softmargin serve` creates one.")
        return number

    def is_current(self) -> bool:
        """Whether the store exists, can be read and needs no migration."""
        with suppress(ConfigurationError, StorageUnavailable):
            return self.require() == FORMAT
        return False

    def check(self) -> None:
        """Raises unless the store can be read."""
        with self.database.read() as connection:
            try:
                stored_format(connection)
            except ConfigurationError as error:
                raise StorageUnavailable(error.detail) from None

    def close(self) -> None:
        self.database.close()
