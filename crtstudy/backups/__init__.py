"""A whole installation in one zip, whatever its database and wherever its files are.

`backup.json` lists the migrations and tables, `tables/` holds each table's rows as lines of JSON,
`files/` the stored files, and `secret-key` the key by which codes and returning people are known.
"""

from typing import Any

from accounts.errors import UserError

FORMAT = 1
MANIFEST, KEY = "backup.json", "secret-key"
FILES = "files/"


class BackupError(UserError):
    pass


def describe_backup(manifest: dict[str, Any]) -> str:
    rows = {label: table["rows"] for label, table in manifest["tables"].items()}
    return (
        f"{sum(rows.values()):,} rows ({rows.get('recruitment.answer', 0):,} of them answers) and "
        f"{manifest['files']:,} files, as of {manifest['made_at']}"
    )
