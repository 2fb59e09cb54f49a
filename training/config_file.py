"""Configs as TOML files, however people's editors save them."""

import codecs
import difflib
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from .config import Config, typed

VERSION = 1
MAX_BYTES = 2**20
_ENCODINGS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def read_settings(path: Path) -> dict[str, Any]:
    """The settings that a file gives, checked one by one."""
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise ValueError(f"cannot read the config {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"in the config {path}: {error}") from None


def parse(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        table = tomllib.loads(_decoded(data).replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put a path with backslashes in single quotes." if b"\\" in data else ""
        raise ValueError(f"it is not valid TOML: {error}.{hint}") from None
    version = table.pop("version", VERSION)
    if version != VERSION:
        raise ValueError(f"its version is {version!r}, and this release reads {VERSION}; it needs a newer glt-env")
    settings: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if isinstance(value, dict):
            raise ValueError(f"settings are top-level keys, but {key!r} is a table")
        if name not in Config.__dataclass_fields__:
            nearest = difflib.get_close_matches(name.lower(), Config.__dataclass_fields__, n=1, cutoff=0)[0]
            raise ValueError(f"there is no setting {key!r}. Did you mean {nearest!r}?")
        if name in settings:
            raise ValueError(f"{name} is set twice")
        settings[name] = typed(name, value)
    return settings


def to_toml(config: Config) -> bytes:
    """All but `out`, so that the file can start the same run again elsewhere."""
    settings = {name: value for name, value in vars(config).items() if value is not None and name != "out"}
    return tomli_w.dumps({"version": VERSION, **settings}).encode()


def _decoded(data: bytes) -> str:
    encoding = next((name for mark, name in _ENCODINGS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is neither UTF-8 nor UTF-16; save the file as UTF-8") from None
