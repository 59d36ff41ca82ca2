"""One JSON object a line, on standard error."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json


def line(level: str, message: str, fields: dict[str, Any]) -> str:
    return to_json({"time": datetime.now(UTC), "level": level, "message": message, **fields}, fallback=str).decode()


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {"logger": record.name, **getattr(record, "fields", {})}
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return line(record.levelname.lower(), record.getMessage().encode(errors="replace").decode(), fields)


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()]))
    for name in ("softmargin", "uvicorn"):
        logging.getLogger(name).setLevel(level.upper())
