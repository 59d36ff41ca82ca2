"""Settings, read from SOFTMARGIN_* variables. docs/deployment.md describes each."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from softmargin.errors import ConfigurationError

MIB = 1 << 20
Size = Annotated[ByteSize, Field(gt=0)]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    fit_threads: PositiveInt = Field(default_factory=lambda: min(_usable_cores(), 8))
    express_workers: int = Field(1, ge=0)
    max_queue: int | None = Field(None, ge=0)
    max_wait: PositiveFloat = 120
    max_jobs: PositiveInt = 1000
    job_days: PositiveFloat = 30
    worker_timeout: PositiveFloat = 30

    max_body: Size = ByteSize(64 * MIB)
    max_upload: Size = ByteSize(1024 * MIB)
    max_spool: Size = ByteSize(8192 * MIB)
    max_memory: Size = ByteSize(8192 * MIB)
    kernel_memory: Size = ByteSize(1024 * MIB)
    model_cache: Size = ByteSize(256 * MIB)
    max_rows: PositiveInt = 5_000_000
    max_features: PositiveInt = 1_000_000
    max_degree: PositiveInt = 10
    max_time_limit: PositiveFloat = 3600
    max_submissions: PositiveInt = 5000
    max_submission_models: PositiveInt = 10
    max_candidates: PositiveInt = 1000


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Built by hand, because pydantic's own text repeats the value, which may be a secret.
        faults = [f"SOFTMARGIN_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors()]
        raise ConfigurationError(" ".join(faults)) from None
