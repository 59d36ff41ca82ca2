"""Store format 1. A released migration never changes, so it shares nothing with tables.py."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

Key = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "blobs", *_required(Key, "id", "sha256"), *_required(sa.BigInteger, "size"), sa.PrimaryKeyConstraint("id")
    )
    op.create_table(
        "blob_parts",
        *_required(Key, "blob"),
        *_required(sa.Integer, "part"),
        *_required(sa.LargeBinary, "content"),
        sa.PrimaryKeyConstraint("blob", "part"),
        sa.ForeignKeyConstraint(["blob"], ["blobs.id"], ondelete="CASCADE"),
    )
    op.create_table(
        "models", *_required(Key, "name"), *_required(sa.BigInteger, "last_version"), sa.PrimaryKeyConstraint("name")
    )
    op.create_table(
        "versions",
        *_required(Key, "model", "document_blob", "scoring_blob", "rows_blob"),
        *_required(sa.BigInteger, "version"),
        *_required(sa.Double, "created_at"),
        sa.PrimaryKeyConstraint("model", "version"),
        sa.ForeignKeyConstraint(["model"], ["models.name"]),
    )
    op.create_table(
        "aliases",
        *_required(Key, "model", "alias"),
        *_required(sa.BigInteger, "version"),
        sa.PrimaryKeyConstraint("model", "alias"),
        sa.ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.version"]),
    )
    op.create_table(
        "datasets",
        *_required(Key, "id", "document_blob", "rows_blob"),
        *_required(sa.Double, "created_at"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "jobs",
        *_required(Key, "id", "model", "status"),
        *_required(sa.Double, "progress", "created_at"),
        *_required(sa.Integer, "attempts", "crashes"),
        *(sa.Column(name, Key) for name in ("dataset", "request_blob", "result_blob")),
        sa.Column("finished_at", sa.Double),
        sa.Column("error", sa.LargeBinary),
        sa.PrimaryKeyConstraint("id"),
        sa.Index("ix_jobs_status", "status"),
        sa.Index("ix_jobs_finished_at", "finished_at"),
    )
    op.create_table(
        "idempotency_keys",
        *_required(Key, "key", "fingerprint"),
        *_required(sa.Double, "created_at"),
        sa.Column("version", sa.BigInteger),
        sa.Column("job", Key),
        *_required(sa.LargeBinary, "answer"),
        sa.PrimaryKeyConstraint("key"),
        sa.Index("ix_idempotency_keys_created_at", "created_at"),
        sa.Index("ix_idempotency_keys_job", "job"),
    )
    if op.get_bind().dialect.name == "postgresql":
        from softmargin.store.dispatch import create_tables

        create_tables(op.get_bind())
