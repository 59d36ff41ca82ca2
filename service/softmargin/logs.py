"""One JSON object a line, on standard error."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any

import orjson

_LINE = orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE


def lines(level: str, message: str, records: list[dict[str, Any]]) -> str:
    shared = {"time": datetime.now(UTC), "level": level, "message": message}
    return b"".join([orjson.dumps(shared | fields, str, _LINE) for fields in records]).decode()


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {"logger": record.name, **getattr(record, "fields", {})}
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return lines(record.levelname.lower(), record.getMessage().encode(errors="replace").decode(), [fields])


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.terminator = ""
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()]))
    for name in ("softmargin", "uvicorn"):
        logging.getLogger(name).setLevel(level.upper())
