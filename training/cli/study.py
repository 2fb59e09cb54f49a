"""`glt study`: how people did against each agent."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import glt_env

from .common import FileOptions, to_json
from .flags import Placeholder, Positional, parse


@dataclass(kw_only=True, frozen=True)
class Options(FileOptions):
    """Print people's margin against each agent, with a 95% interval over the participants."""

    records: Positional[Path]
    """The file that `glt serve --study --record` wrote."""
    without: Annotated[tuple[str, ...], Placeholder("CODE")] = ()
    """Leave out the people with these codes."""
    json: bool = False
    """Print JSON instead of a table."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt study")
    records = glt_env.load_records(options.records)
    options.check_game([record.options["game"] for record in records])
    result = glt_env.study(records, options.without)
    print(to_json({"agents": result.to_rows()}) if options.json else result)
