"""The policy file: weights in safetensors, and plain data about them. It never holds or names code."""

import hashlib
import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

from .._checks import one_of
from .._files import atomic_write
from ..games.table import Table
from ..games.views import OBSERVATION_VERSION
from .shipped import VERSIONS, layout_digest, shipped_path

FORMAT, FORMAT_VERSION = "glt-env policy", 1
NAME_IN_A_RUN = "policy.safetensors"
MAX_BYTES = 2**30
MAX_HEADER_BYTES = 2**20
TRY_A_TRANSFER = " To try it under these rules anyway, add the option transfer=true."


@dataclass(repr=False)
class PolicyFile:
    """What a `.safetensors` policy holds. `make_agent` plays one."""

    weights: dict[str, NDArray[Any]]
    """The network's arrays, by name."""
    game_options: dict[str, Any]
    """The options of the environment that it was trained in."""
    architecture: dict[str, Any]
    """The network's `kind`, and its sizes."""
    steps: int = 0
    """How long it was trained."""
    path: Path | None = field(default=None, compare=False)
    """The file that it was loaded from."""
    sha256: str | None = field(default=None, compare=False)
    """The checksum of that file."""
    labels: dict[str, str] = field(default_factory=dict)
    """Text about how it was made, such as the names of its network, loss and algorithm. They are never imported."""
    game_version: int | None = field(default=None, compare=False)
    """The version of the rules that it was trained under. By default, the one that is registered."""
    rules_digest: str | None = field(default=None, compare=False)
    """The same for `env.rules_digest`, in a game of your own. It is empty in a file from before it was recorded."""
    layout_digest: str | None = field(default=None, compare=False)
    """A checksum of the actions and the observation's layout under those rules."""

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, transfer: bool = False) -> "PolicyFile":
        """Read a policy, or the newest policy of a run folder. Anything wrong with it is a ValueError.

        So is a change in its game's rules since it was trained, unless `transfer` is true.
        """
        file = Path(path).expanduser()
        if file.is_dir():
            file /= NAME_IN_A_RUN
        try:
            if not file.is_file():
                raise ValueError("there is no such file")
            if file.stat().st_size > MAX_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
            data = file.read_bytes()
            policy = replace(_parse(data), path=file, sha256=hashlib.sha256(data).hexdigest())
            if not transfer and (change := change_of_rules(policy, Table(**policy.game_options))):
                raise ValueError(f"{change}{TRY_A_TRANSFER}")
            return policy
        except (ValueError, OSError) as error:
            raise ValueError(f"cannot load the policy {file}: {error}") from error

    @classmethod
    def shipped(cls, name: str = "ppo", *, transfer: bool = False, **game_options: Any) -> "PolicyFile":
        """The policy that `ppo`, or a later version such as `ppo-v2`, plays at this table or transfers to it."""
        return cls.load(shipped_path(Table(**game_options), VERSIONS[one_of("name", name, list(VERSIONS))], transfer))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all. The same policy always gives the same bytes.

        Raises:
            ValueError: if `load` would refuse the result. Nothing is written then.
        """
        try:
            data = self._to_bytes()
            if len(data) > MAX_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
            _parse(data)
        except ValueError as error:
            raise ValueError(f"cannot save the policy {path}: {error}") from None
        with atomic_write(path) as file:
            file.write(data)

    def __repr__(self) -> str:
        numbers = sum(array.size for array in self.weights.values())
        table = f"{self.game_options.get('game')} with {self.game_options.get('num_players')} players"
        size = f"{numbers:,} weights, {self.steps:,} steps"
        where = f", from {self.path}" if self.path else ""
        return f"<PolicyFile: {self.architecture.get('kind')} for {table}, {size}{where}>"

    def _to_bytes(self) -> bytes:
        _require_labels(self.labels)
        metadata = {
            "format": FORMAT,
            "format_version": str(FORMAT_VERSION),
            "observation_version": str(OBSERVATION_VERSION),
            "game_options": json.dumps(self.game_options),
            "architecture": json.dumps(self.architecture),
            "steps": str(self.steps),
        }
        table = Table(game_version=self.game_version, **_checked_options(self.game_options))
        if table.description.trick_game is not None:  # the other games' rules never change
            metadata["game_version"] = str(table.version)
        if table.rules_digest is not None:
            made_under = table.rules_digest if self.rules_digest is None else self.rules_digest
            layout = layout_digest(table) if made_under == table.rules_digest else self.layout_digest
            metadata |= {"rules_digest": made_under, "layout_digest": layout or ""}
        if self.labels:
            metadata["labels"] = json.dumps(self.labels, sort_keys=True)
        data = safetensors.numpy.save({name: _storable(name, array) for name, array in self.weights.items()}, metadata)
        end = _end_of_header(data)
        header = json.loads(data[8:end])
        # The library writes the metadata in an order that changes from process to process.
        text = json.dumps(header, sort_keys=True).encode()
        text += b" " * (-len(text) % 8)
        if 8 + len(text) > MAX_HEADER_BYTES:
            raise ValueError(f"its metadata is larger than the limit of {MAX_HEADER_BYTES:,} bytes")
        return b"".join((len(text).to_bytes(8, "little"), text, memoryview(data)[end:]))


def change_of_rules(policy: PolicyFile, table: Table) -> str | None:
    """A sentence, if the policy was made under other rules than those of its own table as it is now."""
    if policy.game_version not in (None, table.version):
        own = f"version {policy.game_version} of the game {table.game}"
        return f"it is for {own}, but version {table.version} is registered."
    if policy.rules_digest and policy.rules_digest != table.rules_digest:
        return f"the rules of {table.game} have changed since it was made."
    return None


def _storable(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise ValueError(f"the weights {name!r} have the type {array.dtype}, not real numbers of up to 64 bits")
    if not np.isfinite(array).all():
        raise ValueError(f"the weights {name!r} are not finite: they hold NaN or infinity")
    return np.asarray(array, array.dtype.newbyteorder("<"), order="C")


def _require_labels(labels: object) -> None:
    if not isinstance(labels, dict) or not all(isinstance(text, str) for text in (*labels, *labels.values())):
        raise ValueError("a policy's labels must be a dict from text to text")


def _end_of_header(data: bytes) -> int:
    return 8 + int.from_bytes(data[:8], "little")


def _header(data: bytes) -> dict[str, Any]:
    end = _end_of_header(data)
    if len(data) > 8 and (data[8:9] != b"{" or end > MAX_HEADER_BYTES):
        raise ValueError("it is not a safetensors file (pickles and torch.save files are never opened)")
    if len(data) <= 8 or end > len(data):
        raise ValueError("it is truncated")
    return _json_object("safetensors header", data[8:end])


def _parse(data: bytes) -> PolicyFile:
    metadata = _header(data).get("__metadata__")
    if not isinstance(metadata, dict) or metadata.get("format") != FORMAT:
        raise ValueError("it is a safetensors file, but its metadata does not mark it as a glt-env policy")
    for key, known in (("format_version", FORMAT_VERSION), ("observation_version", OBSERVATION_VERSION)):
        version = _number(metadata, key)
        if version != known:
            advice = ", so it needs a newer glt-env" if version > known else ""
            raise ValueError(f"its {key} is {version} and this release reads {known}{advice}")
    options = _json_object("game_options", metadata.get("game_options"))
    architecture = _json_object("architecture", metadata.get("architecture"))
    labels = _json_object("labels", metadata.get("labels", "{}"))
    _require_labels(labels)
    Table(**_checked_options(options))
    try:
        weights = {name: _storable(name, array) for name, array in safetensors.numpy.load(data).items()}
    except safetensors.SafetensorError as error:
        raise ValueError(f"it is truncated or damaged ({error})") from None
    except KeyError as error:
        raise ValueError(f"it has weights of the type {error}, which NumPy lacks") from None
    return PolicyFile(
        weights,
        options,
        architecture,
        _number(metadata, "steps"),
        labels=labels,
        game_version=_number({"game_version": "1"} | metadata, "game_version"),
        rules_digest=metadata.get("rules_digest", ""),
        layout_digest=metadata.get("layout_digest"),
    )


def _checked_options(options: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(options, dict) or not {"game", "num_players"} <= options.keys():
        raise ValueError("its game_options do not name a game and a table size")
    if "game_version" in options:
        raise ValueError("its game_options hold game_version, which is not an option")
    return options


def _number(metadata: dict[str, Any], key: str) -> int:
    text = metadata.get(key)
    if not (isinstance(text, str) and text.isdecimal()):
        raise ValueError(f"its {key} is missing, or is not a whole number")
    return int(text)


def _json_object(name: str, text: Any) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"its {name} is missing or damaged")
    return value
