"""A position, a move and the rules in plain ASCII sentences, for people and language models."""

import textwrap
from collections.abc import Sequence
from itertools import count

from ..engine.appearance import Words, counted
from ..engine.row import Rows
from ..games.table import Table
from .names import seat_names
from .scene import Scene, Seat, first_row, plays_text, scene_of

WIDTH = 79


def rules_text(table: Table) -> str:
    description = table.description
    best = "lowest" if description.low_score_wins else "highest"
    length = f"The game is {counted(table.num_hands, 'hand')}"
    length += ", and the deal passes to the left." if table.num_hands > 1 else "."
    rules = [
        *description.appearance.rules(first_row(table.rows(1))),
        f"{length} The {best} total wins, and players level on it share the win.",
    ]
    if description.trick_game and table.variant:
        rules.append(f"The options here are {', '.join(f'{name}={value}' for name, value in table.variant.items())}.")
    lines = [f"{description.title} for {table.num_players} players", ""]
    for number, rule in enumerate(rules, 1):
        lines += textwrap.wrap(rule, WIDTH, initial_indent=f"{number:2}. ", subsequent_indent="    ")
    return "\n".join(lines)


def describe(table: Table, games: Rows) -> str:
    """What player 0 knows of the first row."""
    description, appearance = table.description, table.description.appearance
    names = names_from_player_0(table)
    scene = scene_of(table, games, names, viewer=0)
    best = "lowest" if description.low_score_wins else "highest"
    lines = [
        f"{description.title}. {scene.progress}.",
        f"Seats, clockwise, with their totals (the {best} wins):",
        *(f"- {_seat_text(table, seat)}" for seat in scene.seats),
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
    if scene.turn is not None and (scene.trump is not None or scene.phase == "play"):  # bids may yet choose one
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
    return f"Legal bids: {', '.join(table.action_names[action] for action in actions)}"


def narrate(table: Table, scenes: Sequence[Scene], names: Sequence[str]) -> str:
    """What everyone saw happen, given the scene before a move, the one after it, and the next deal if there was one."""
    before, after, *dealt = scenes
    lines = _events(table, after, names)[len(_events(table, before, names)) :]
    if after.turn is None:
        lines[-1] = after.news
        lines += _events(table, dealt[0], names) if dealt else [after.status]
    return "\n".join(lines)


def _events(table: Table, scene: Scene, names: Sequence[str]) -> list[str]:
    events = list(scene.preamble)
    for trick in scene.tricks:
        for place, (seat, card) in enumerate(trick.plays):
            events.append(f"{names[seat]} {'played' if place else 'led'} {table.description.card_names[card]}.")
        if trick.outcome:
            events.append(trick.outcome)
    return events


def _seat_text(table: Table, seat: Seat) -> str:
    parts = [f"total {seat.total}"]
    if seat.index >= table.num_players:
        parts += [f"{seat.role} {_listed(table, seat.cards) or 'empty'}", f"{seat.hidden or 'no'} more face down"]
    else:
        parts += [counted(len(seat.cards) + seat.hidden, "card") + " in hand", seat.role]
    return f"{seat.name}: {'; '.join(filter(None, [*parts, *seat_notes(table, seat)]))}"


def seat_notes(table: Table, seat: Seat) -> list[str]:
    """What a seat has bid, taken and passed."""
    appearance = table.description.appearance
    piles = [f"{suit.name} ({number})" for suit, number in zip(appearance.suits, seat.pile, strict=True) if number]
    lists = {
        appearance.pile_label: ", ".join(filter(None, [*piles, _listed(table, seat.prizes)])),
        "passed": _listed(table, seat.passed),
        "received": _listed(table, seat.received),
    }
    return [seat.tally] * bool(seat.tally) + [f"{verb} {cards}" for verb, cards in lists.items() if cards]


def _listed(table: Table, cards: Sequence[int]) -> str:
    return " ".join(table.description.card_names[card] for card in cards)
