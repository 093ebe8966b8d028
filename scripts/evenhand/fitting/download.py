"""Install CmdStan from conda-forge, and print the packages' versions as JSON.

It runs as a process of its own, because rattler's threads outlive their event loop.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def download(version: str, prefix: Path) -> dict[str, str]:
    downloads, progress = prefix.parent / "downloads", sys.stderr.isatty()
    records = await solve(
        ["conda-forge"],
        [f"cmdstan={version}"],
        gateway=Gateway(cache_dir=downloads, show_progress=progress),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=downloads, show_progress=progress)
    return {record.name.normalized: str(record.version) for record in records}


if __name__ == "__main__":
    try:
        output, status = json.dumps(asyncio.run(download(sys.argv[1], Path(sys.argv[2])))), 0
    except Exception as error:  # rattler's errors share no narrower base
        output, status = str(error), 1
    print(output, flush=True)
    os._exit(status)
