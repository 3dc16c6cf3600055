"""The installation's secret key, made on first use so that no two installations share one."""

import contextlib
import secrets
import tempfile
from pathlib import Path


def read_or_create_secret(path: Path) -> str:
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # A link appears whole or not at all, so processes that start together read one key.
            with contextlib.suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text()
