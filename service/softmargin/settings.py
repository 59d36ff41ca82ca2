"""Settings, read from SOFTMARGIN_* variables. docs/settings.md describes each."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, SettingsConfigDict

from softmargin.errors import ConfigurationError
from softmargin.machine import memory_limit, usable_cores

MIB = 1 << 20
Size = Annotated[ByteSize, Field(gt=0)]


def _fitting(mebibytes: int, share: float) -> Any:
    """A default size that takes at most this share of a container's memory."""
    return Field(default_factory=lambda: ByteSize(min(mebibytes * MIB, share * memory_limit())))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SOFTMARGIN_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: Path = Path("models")
    database_url: SecretStr | None = None
    api_keys: SecretStr = SecretStr("")
    auth: Literal["on", "off"] = "on"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    drain_seconds: int = Field(25, ge=0)  # Just under the 30 s that Kubernetes allows.

    fit_workers: PositiveInt = 2
    fit_threads: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 8))
    express_workers: int = Field(1, ge=0)
    max_queue: int | None = Field(None, ge=0)
    max_wait: PositiveFloat = 120
    max_jobs: PositiveInt = 1000
    job_days: PositiveFloat = 30
    worker_timeout: PositiveFloat = 30

    max_body: Size = ByteSize(64 * MIB)
    max_upload: Size = ByteSize(1024 * MIB)
    max_spool: Size = ByteSize(8192 * MIB)
    max_memory: Size = _fitting(8192, 1 / 3)  # Two fits may run at once, beside the server.
    kernel_memory: Size = _fitting(1024, 1 / 8)
    model_cache: Size = _fitting(256, 1 / 16)
    max_rows: PositiveInt = 5_000_000
    max_features: PositiveInt = 1_000_000
    max_degree: PositiveInt = 10
    max_time_limit: PositiveFloat = 3600
    max_submissions: PositiveInt = 5000
    max_submission_models: PositiveInt = 10
    max_candidates: PositiveInt = 1000

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_a_service_link(cls, port: object) -> object:
        """Beside a Service named softmargin, Kubernetes sets this variable to that Service's address."""
        if isinstance(port, str) and port.startswith("tcp://"):
            raise PydanticUseDefault
        return port


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Built by hand, because pydantic's own text repeats the value, which may be a secret.
        faults = [f"SOFTMARGIN_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors()]
        raise ConfigurationError(" ".join(faults)) from None
