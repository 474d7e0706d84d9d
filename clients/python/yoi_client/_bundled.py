"""Finds the server that a platform wheel installed with this package."""

from __future__ import annotations

from pathlib import Path


def bundled_server() -> str | None:
    """Returns the server's path, or None if this copy of the package came without one."""
    from importlib.metadata import distributions  # Slow to import, and not needed when a server is named.

    site = Path(__file__).parent.parent
    # Only the installer's record knows where it put the wheel's programs.
    for distribution in distributions(name="yoi-client", path=[str(site)]):
        for line in (distribution.read_text("RECORD") or "").splitlines():
            recorded = Path(line.rsplit(",", 2)[0])
            if recorded.name not in ("yoi-server", "yoi-server.exe"):
                continue
            # pip install --target moves the programs' folder in beside the package after it has written the record.
            for path in site / recorded.parent.name / recorded.name, site / recorded:
                if path.is_file():
                    return str(path.resolve())
    return None
