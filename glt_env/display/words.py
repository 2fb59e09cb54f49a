"""A position, a move and the rules in plain ASCII sentences, for people and language models."""

import textwrap
from collections.abc import Sequence

from ..engine.appearance import Words, counted
from ..engine.row import Rows, with_attributes
from ..games.table import Table
from .names import seat_names
from .scene import Scene, Seat, plays_text, scene_of

WIDTH = 79


def rules_text(table: Table) -> str:
    description = table.description
    best = "lowest" if description.low_score_wins else "highest"
    length = f"The game is {counted(table.num_hands, 'hand')}"
    length += ", and the deal passes to the left." if table.num_hands > 1 else "."
    rules = [
        *description.appearance.rules(with_attributes(table.rows(1))),
        f"{length} The {best} total wins, and players level on it share the win.",
    ]
    lines = [f"{description.title} for {table.num_players} players", ""]
    for number, rule in enumerate(rules, 1):
        lines += textwrap.wrap(rule, WIDTH, initial_indent=f"{number:2}. ", subsequent_indent="    ")
    return "\n".join(lines)


def describe(table: Table, games: Rows) -> str:
    """What player 0 knows of the first row."""
    description, appearance = table.description, table.description.appearance
    names = seat_names(table, ["You", *(f"Opponent {place}" for place in range(1, table.num_players))])
    scene = scene_of(table, games, names, viewer=0)
    best = "lowest" if description.low_score_wins else "highest"
    lines = [
        f"{description.title}. {scene.progress}.",
        f"Seats, clockwise, with their totals (the {best} wins):",
        *(f"- {_seat_text(table, seat)}" for seat in scene.seats),
        f"{scene.board.title}{f' ({scene.board.note})' if scene.board.note else ''}:",
    ]
    for suit, row in zip(appearance.suits, scene.board.rows, strict=True):
        parts = [] if row.closed else [_listed(table, row.cards) or "none"]
        lines.append(f"- {suit.name}: {'; '.join(filter(None, [*parts, row.note]))}")
    if scene.tricks:
        lines.append("Tricks of this hand:")
    for number, trick in enumerate(scene.tricks, 1):
        plays = plays_text(trick, Words(description.card_names, names))
        lines.append(f"{number}. {plays}. {trick.outcome or f'Winning so far: {names[trick.best_seat]}.'}")
    if scene.turn is not None:
        lines.append("There is no trump." if scene.trump is None else f"Trump is {appearance.suits[scene.trump].name}.")
    lines += [f"Your cards: {_listed(table, scene.seats[0].cards) or 'none'}", scene.status]
    if scene.legal:
        lines.append(f"Legal cards: {_listed(table, scene.legal)}")
    return "\n".join(lines)


def narrate(table: Table, scenes: Sequence[Scene], names: Sequence[str]) -> str:
    """What everyone saw happen, given the scene before a move, the one after it, and the next deal if there was one."""
    before, after, *dealt = scenes
    lines = _events(table, after, names)[len(_events(table, before, names)) :]
    if after.turn is None:
        lines[-1] = after.news
        lines += _events(table, dealt[0], names) if dealt else [after.status]
    return "\n".join(lines)


def _events(table: Table, scene: Scene, names: Sequence[str]) -> list[str]:
    events = []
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
    return f"{seat.name}: {'; '.join(filter(None, [*parts, pile_text(table, seat)]))}"


def pile_text(table: Table, seat: Seat) -> str:
    appearance = table.description.appearance
    piles = [f"{suit.name} ({number})" for suit, number in zip(appearance.suits, seat.pile, strict=True) if number]
    return f"{appearance.pile_label} {', '.join(piles)}" if piles else ""


def _listed(table: Table, cards: Sequence[int]) -> str:
    return " ".join(table.description.card_names[card] for card in cards)
