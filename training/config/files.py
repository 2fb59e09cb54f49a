"""Configs as TOML files, however people's editors save them."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from glt_env._checks import closest_name

from .checks import checked, checked_setting
from .defaults import SUIT_NETWORK, UNUSED, VERSION_1
from .settings import OWN_NETWORK, Config

VERSION = 4
MAX_BYTES = 2**20

Labels = Mapping[str, str]
"""The names of a run's network, algorithm and loss. They are only ever shown and compared, never imported."""


class ConfigFile(NamedTuple):
    settings: dict[str, Any]
    labels: Labels

    def of_run(self) -> Config:
        """The settings of the run that wrote the file. Before version 3, no width stood for a user's network."""
        network = self.settings.get("network", SUIT_NETWORK) if "width" in self.settings else OWN_NETWORK
        return checked(replace(Config(**self.settings), network=network))


def load_config(path: str | os.PathLike[str]) -> Config:
    """Read a TOML file of settings, such as a run's config.toml. Anything wrong with it is a ValueError."""
    return Config(**read_config_file(Path(path).expanduser()).settings)


def read_config_file(path: Path) -> ConfigFile:
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise ValueError(f"cannot read the config {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"in the config {path}: {error}") from None


def parse(data: bytes) -> ConfigFile:
    document = _document(data)
    version, labels = document.pop("version", VERSION), document.pop("labels", {})
    if str(version) not in [f"{known}{point}" for known in range(1, VERSION + 1) for point in ("", ".0")]:
        if type(version) is int and version > VERSION:
            raise ValueError(
                f"its version is {version}, and this release reads up to {VERSION}; it needs a newer glt-env"
            )
        raise ValueError(f"version must be from 1 to {VERSION}, not {version!r}")
    if not isinstance(labels, dict) or not all(isinstance(label, str) for label in labels.values()):
        raise ValueError("labels must be a table of text")
    settings: dict[str, Any] = {}
    for key, value in document.items():
        name = _setting_name(key, value)
        if name in settings:
            raise ValueError(f"{name} is set twice; keep one of them")
        settings[name] = checked_setting(name, value)
    for name in ("game", "network"):
        if settings.get(name, "").startswith("py:"):
            raise ValueError(f"a file never imports code. Leave {name} out, and give --{name} {settings[name]}")
    if float(version) < 3 and "init" not in settings:
        settings.setdefault("network", SUIT_NETWORK)
    return ConfigFile(VERSION_1 | settings if float(version) == 1 else settings, labels)


def to_toml(config: Config, labels: Labels) -> bytes:
    """Every setting that the run uses except `out`, so that the file can start the same run again elsewhere."""
    built_in = labels.get("algorithm", config.algorithm) == config.algorithm
    left_out = ("out", *(UNUSED[config.algorithm] if built_in else ()))
    settings = {name: value for name, value in vars(config).items() if value is not None and name not in left_out}
    return tomli_w.dumps({"version": VERSION, **settings, "labels": dict(labels)}).encode()


def _setting_name(key: str, value: object) -> str:
    name = key.replace("-", "_")
    if isinstance(value, dict) and name not in ("opponents", "rules"):
        raise ValueError(f"settings are top-level keys, but {key!r} is a table; remove the line [{key}]")
    if name not in Config.__dataclass_fields__:
        meant = closest_name(name, Config.__dataclass_fields__)
        advice = f"Did you mean {meant!r}?" if meant else "`glt train --help` lists the settings."
        advice += " A game's own options go in the table [rules]."
        raise ValueError(f"there is no setting {key!r}. {advice}")
    return name


def _document(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
    text = decoded(data).replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = " Put a path with backslashes in single quotes." if "\\" in text else ""
        if "\N{NO-BREAK SPACE}" in text:
            advice += " It has no-break spaces, as text from a web page does; replace them with plain ones."
        if re.search(r"=\s*\d[\d.]*([kKmM]|,\d)", text):
            advice += ' Put a count such as "2M" or "2,000,000" in quotes.'
        raise ValueError(f"it is not valid TOML: {error}.{advice}") from None


def decoded(data: bytes) -> str:
    """A BOM, or the zero bytes of the first letters, show the encoding."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is neither UTF-8 nor UTF-16; save the file as UTF-8") from None
