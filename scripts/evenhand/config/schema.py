"""The JSON schema and the table of settings, both generated from the typed config.

`make schema` writes them into `config/`.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from evenhand.config.data import CountColumns, Source
from evenhand.config.settings import Config

TABLE_HEADER = "| setting | default | meaning |\n| --- | --- | --- |\n"


def schema_text() -> str:
    return json.dumps(Config.model_json_schema(), indent=2, ensure_ascii=False) + "\n"


def _settings(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _settings(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def setting_names(block: list[str]) -> list[str]:
    """The settings that are allowed inside the block at this path."""
    if block[:1] == ["populations"]:
        return list(Source.model_fields)
    if block[:2] == ["data", "groups"]:
        return list(CountColumns.model_fields)
    paths = [name.split(".") for name, _ in _settings(Config)]
    return [path[len(block)] for path in paths if path[: len(block)] == block]


def settings_table() -> str:
    rows = []
    for name, field in _settings(Config):
        if field.is_required():
            default = "required"
        elif field.default_factory or field.default in (None, [], {}):
            default = ""
        else:
            default = "`" + json.dumps(field.default).replace('"', "") + "`"
        rows.append(f"| `{name}` | {default} | {field.description} |\n")
    return TABLE_HEADER + "".join(rows)


if __name__ == "__main__":
    Path("config/schema.json").write_text(schema_text(), encoding="utf-8")
    readme = Path("config/README.md")
    introduction = readme.read_text(encoding="utf-8").split(TABLE_HEADER)[0]
    readme.write_text(introduction + settings_table(), encoding="utf-8")
