"""Install the pinned toolchain: `download CHANNEL PREFIX PATIENCE`. On failure, print why.

It runs as a process of its own, because rattler's threads outlive their event loop.
"""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve

from evenhand.fitting.pins import PINS


async def download(channel: str, prefix: Path, downloads: Path) -> None:
    progress = sys.stderr.isatty()
    records = await solve(
        [channel],
        [f"{name}=={version}" for name, version in PINS.items()],
        gateway=Gateway(cache_dir=downloads, show_progress=progress),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=downloads, show_progress=progress)


def _bytes_in(*folders: Path) -> int:
    total = 0
    for root, _, names in (level for folder in folders for level in os.walk(folder)):
        for name in names:
            with suppress(FileNotFoundError):  # rattler renames what it has finished
                total += Path(root, name).lstat().st_size
    return total


async def download_unless_stalled(channel: str, prefix: Path, patience: float) -> None:
    """rattler's own timeout covers a whole file, so it would cut off a slow line as well."""
    downloads = prefix.parent / "downloads"
    size, task = _bytes_in(downloads), asyncio.create_task(download(channel, prefix, downloads))
    while not (await asyncio.wait([task], timeout=patience))[0]:
        before, size = size, _bytes_in(downloads, prefix)
        if size == before:
            raise TimeoutError(f"it timed out, as nothing arrived for {patience:g} seconds")
    task.result()


if __name__ == "__main__":
    try:
        asyncio.run(download_unless_stalled(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])))
    except Exception as error:  # rattler's errors share no narrower base
        print(error, flush=True)
        os._exit(1)
    os._exit(0)
