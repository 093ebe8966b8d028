"""Jinja, with every value escaped unless a template says otherwise."""

import math
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evenhand import __version__
from evenhand.core import phrases

TEMPLATES = Path(__file__).parent / "templates"


def _number(value: Any, digits: int = 0) -> str:
    missing = pd.isna(value) or math.isinf(value)
    return "–" if missing else f"{value:,.{digits}f}".replace("-", phrases.MINUS)


def _records(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _number,
        "records": _records,
        "is_set": lambda flag: flag is not pd.NA and bool(flag),
        **{
            f.__name__: f
            for f in (
                phrases.percent,
                phrases.points,
                phrases.chance,
                phrases.level,
                phrases.signed,
            )
        },
    }
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(
        script=script, script_hash=script_hash, version=__version__, **values
    )
