"""A position, a move and the rules in plain ASCII sentences, for people and language models."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import count

from ..engine.appearance import Words, counted
from ..engine.row import Rows
from ..games.table import MAX_HANDS, Table
from .names import seat_names
from .scene import Scene, first_row, plays_text, scene_of
from .seats import Seat, gathered, label_of

WIDTH = 79


def rules_of(table: Table) -> list[str]:
    """A paragraph for each rule."""
    description = table.description
    rules = [*description.appearance.rules(first_row(table.rows(1))), _length_and_aim(table)]
    if description.trick_game and table.variant:
        options = [f"{option_label(name).lower()}: {_in_words(value)}" for name, value in table.variant.items()]
        rules.append(f"The options here are {'; '.join(options)}.")
    spaced = {name: name.replace("_", " ") for name in table.variant}
    return [re.sub(r"\w+", lambda word: spaced.get(word[0], word[0]), rule) for rule in rules]


def _length_and_aim(table: Table) -> str:
    length = f"The game is {counted(table.num_hands, 'hand')}"
    if table.play_to:
        below = f" or -{table.play_to}" if table.setup.lowest_score < 0 else ""
        length = f"The game ends when a total reaches {table.play_to}{below}"
        length += f", or after {counted(table.num_hands, 'hand')}" if table.num_hands < MAX_HANDS else ""
    length += ", and the deal passes to the left." if table.num_hands > 1 else "."
    return f"{length} {goal(table).capitalize()}{', and players level on it share the win' * (len(table.teams) > 1)}."


def rules_text(table: Table) -> str:
    lines = [f"{table.description.title} for {table.num_players} players", ""]
    for number, rule in enumerate(rules_of(table), 1):
        lines += textwrap.wrap(rule, WIDTH, initial_indent=f"{number:2}. ", subsequent_indent="    ")
    return "\n".join(lines)


def option_label(name: str) -> str:
    return name.removeprefix("num_").replace("_", " ").capitalize()


def _in_words(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value).replace("_", " ")


def goal(table: Table) -> str:
    best = "lowest" if table.description.low_score_wins else "highest"
    return f"the {best} total wins" if len(table.teams) > 1 else f"the team plays for the {best} total"


def labels(table: Table) -> list[str]:
    return [label_of(table, action) for action in range(table.setup.actions)]


def describe(table: Table, games: Rows) -> str:
    """What player 0 knows of the first row."""
    description, appearance = table.description, table.description.appearance
    names = names_from_player_0(table)
    scene = scene_of(table, games, names, viewer=0)
    best = "lowest" if description.low_score_wins else "highest"
    aim = f"the {best} wins" if len(table.teams) > 1 else goal(table)
    lines = [
        f"{description.title}. {scene.progress}.",
        f"Seats, clockwise, with their totals ({aim}):",
        *(f"- {_seat_text(table, seat)}" for seat in scene.seats),
        *side_notes(scene),
    ]
    if scene.board:
        lines.append(f"{scene.board.title}{f' ({scene.board.note})' if scene.board.note else ''}:")
        for suit, row in zip(appearance.suits, scene.board.rows, strict=True):
            parts = [] if row.closed else [_listed(table, row.cards) or "none"]
            lines.append(f"- {suit.name}: {'; '.join(filter(None, [*parts, row.note]))}")
    lines += [event for event in scene.preamble if not event.endswith("to pass.")]
    if scene.tricks:
        lines.append("Tricks of this hand:")
    for number, trick in enumerate(scene.tricks, 1):
        plays = plays_text(trick, Words(description.card_names, names))
        lines.append(f"{number}. {plays}. {trick.outcome or f'Winning so far: {names[trick.best_seat]}.'}")
    if scene.turn is not None and scene.contract.ranking:
        lines.append(scene.contract.ranking)
    elif scene.turn is not None and (scene.trump is not None or scene.phase == "play"):  # bids may yet choose one
        lines.append("There is no trump." if scene.trump is None else f"Trump is {appearance.suits[scene.trump].name}.")
    lines += [f"Your cards: {_listed(table, scene.seats[0].cards) or 'none'}", scene.status]
    if scene.legal:
        lines.append(legal_text(table, scene.legal))
    return "\n".join(lines)


def names_from_player_0(table: Table) -> list[str]:
    """ "You", and the others by what they are to that player."""
    opponents = (f"Opponent {number}" for number in count(1))
    others = ["Partner" if seat in table.teams[0] else next(opponents) for seat in range(1, table.num_players)]
    return seat_names(table, ["You", *others])


def legal_text(table: Table, actions: Sequence[int]) -> str:
    if actions[0] < table.setup.cards:
        return f"Legal cards: {_listed(table, actions)}"
    noun = "calls" if table.setup.most_in_a_row else "bids"
    return f"Legal {noun}: {', '.join(table.action_names[action] for action in actions)}"


def narrate(table: Table, scenes: Sequence[Scene], names: Sequence[str]) -> str:
    """What everyone saw happen, given the scene before a move, the one after it, and the next deal if there was one."""
    before, after, *dealt = scenes
    lines = list(Counter(_events(table, after, names)) - Counter(_events(table, before, names)))
    if after.turn is None:
        lines[-1] = after.news
        lines += side_notes(after) + [f"{seat.name}: {seat.remark}." for seat in after.seats if seat.remark]
        lines += _events(table, dealt[0], names) if dealt else [after.status]
    return "\n".join(lines)


def _events(table: Table, scene: Scene, names: Sequence[str]) -> list[str]:
    events = list(scene.preamble)
    for trick in scene.tricks:
        for place, (seat, card) in enumerate(trick.plays):
            events.append(f"{names[seat]} {'played' if place else 'led'} {table.description.card_names[card]}.")
            events += scene.contract.after_lead if not place and trick is scene.tricks[0] else []
        if trick.outcome:
            events.append(trick.outcome)
    return events


def _seat_text(table: Table, seat: Seat) -> str:
    parts = [f"total {seat.total}"]
    if seat.index >= table.num_players:
        parts += [
            f"{table.description.appearance.rule_seat_cards} {_listed(table, seat.cards) or 'empty'}",
            f"{seat.hidden or 'no'} more face down",
        ]
    else:
        parts += [counted(len(seat.cards) + seat.hidden, "card") + " in hand", seat.role]
        parts += [f"face up {_listed(table, seat.face_up)}"] if seat.face_up else []
    return f"{seat.name}: {'; '.join(filter(None, [*parts, *seat_notes(table, seat)]))}"


def seat_notes(table: Table, seat: Seat) -> list[str]:
    """What a seat has bid, taken and passed."""
    moved = [f"{verb} {_listed(table, cards)}" for verb, cards in seat.moved.items()]
    return list(filter(None, [seat.tally, *gathered(table, seat), *moved, seat.remark]))


def side_notes(scene: Scene) -> list[str]:
    """What the game says of each team."""
    return [f"{side.name}: {side.remark}." for side in scene.sides if side.remark]


def _listed(table: Table, cards: Sequence[int]) -> str:
    return " ".join(table.description.card_names[card] for card in cards)
