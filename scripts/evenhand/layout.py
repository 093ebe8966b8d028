"""Where things are: in an analysis folder, and in the installed package."""

from pathlib import Path

from evenhand.labels import slug

CONFIG = Path("config/config.yaml")
RESULTS = Path("results")
PREVIOUS = Path("results-previous")
KEPT = PREVIOUS / "kept"
STATE = Path(".evenhand")

MANIFEST = "manifest.json"
PUBLIC = "public"

PACKAGE = Path(__file__).parent
# A wheel carries the Snakefile, Stan programs and example inside the package; a checkout, above it.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent.parent


def stan_source(program: str) -> Path:
    return BUNDLE / "stan" / f"{program}.stan"


def cycle_folder(cycle: str, results: Path = RESULTS) -> Path:
    return results / "cycles" / slug(cycle)
