"""Print JSON about this Python. With the argument `packages`, list what it has installed too."""

from __future__ import annotations

import json
import os
import sys
import sysconfig


def _packages() -> list[dict[str, object]]:
    from importlib import metadata

    found = []
    for package in metadata.distributions():
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        listed = (package.read_text("RECORD") or "").splitlines()
        scripts = (point for point in package.entry_points if point.group == "console_scripts")
        found.append(
            {
                "name": package.metadata["Name"] or "",
                "requires": package.requires or [],
                "url": origin.get("url", ""),
                "folder": os.path.realpath(str(package.locate_file(""))),
                "top_files": sorted({line.split(",")[0].split("/")[0] for line in listed}),
                "scripts": {point.name: point.value for point in scripts},
            }
        )
    return found


if __name__ == "__main__":
    described = {
        "executable": sys.executable,
        "prefix": sys.prefix,
        "site_packages": os.path.realpath(sysconfig.get_path("purelib")),
        "packages": _packages() if sys.argv[1:] == ["packages"] else [],
    }
    print(json.dumps(described))
