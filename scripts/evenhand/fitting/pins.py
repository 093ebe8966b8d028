"""The conda-forge packages that make up the toolchain, by version."""

import platform
from pathlib import Path

CMDSTAN_VERSION = "2.39.0"
_LINUX_64 = {
    "_openmp_mutex": "4.5",
    "binutils_impl_linux-64": "2.46.1",
    "binutils_linux-64": "2.46.1",
    "gcc_impl_linux-64": "14.4.0",
    "gcc_linux-64": "14.4.0",
    "gxx_impl_linux-64": "14.4.0",
    "gxx_linux-64": "14.4.0",
    "kernel-headers_linux-64": "3.10.0",
    "ld_impl_linux-64": "2.46.1",
    "libgcc": "16.2.0",
    "libgcc-devel_linux-64": "14.4.0",
    "libgomp": "16.2.0",
    "libhwloc": "2.13.0",
    "libsanitizer": "14.4.0",
    "libstdcxx": "16.2.0",
    "libstdcxx-devel_linux-64": "14.4.0",
    "make": "4.4.1",
    "sysroot_linux-64": "2.17",
    "tbb": "2023.1.0",
    "tbb-devel": "2023.1.0",
}
PINS = {"cmdstan": CMDSTAN_VERSION}
if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
    PINS |= _LINUX_64


def installed_packages(prefix: Path) -> dict[str, str]:
    """Conda names each package's record NAME-VERSION-BUILD.json."""
    records = (record.stem.rsplit("-", 2) for record in prefix.glob("conda-meta/*-*-*.json"))
    return {name: version for name, version, _ in records}
