"""What the table of a `TrickGame` shows, and its rules in words."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from ...engine.appearance import Appearance, Suit, counted, joined, pass_direction
from ...engine.cards import Cards, members
from ...engine.row import Rows
from ..glt.appearance import STYLES
from ..greem.appearance import APPEARANCE as STANDARD
from .contracts import Order, ranking
from .deck import Deck, card_names, card_ranks, missing_cards, rank_names, suit_names, suit_symbols
from .definition import DEALERS_CARD, TURN_UP, TrickGame
from .hand import Hand

# A suit of any other name takes one of these colours that is free.
_COLOURS = {name: colour for name, _, colour in STYLES.values()}
_COLOURS |= {"Yellow": "#a67c00", "Black": "#3a4150", "Purple": "#6a2c91"}
_STANDARD = {suit.name: suit for suit in STANDARD.suits}


def appearance_of(game: TrickGame, doc: str, blank_row: Callable[[], Rows]) -> Appearance:
    names, ranks = suit_names(game.deck), {rank: _spellings(rank, game) for rank in rank_names(game.deck)}
    spare = (colour for name, colour in _COLOURS.items() if name not in map(str.title, names))
    suits = []
    for name, symbol in zip(
        names, suit_symbols(game.deck, {name: suit.shape for name, suit in _STANDARD.items()}), strict=True
    ):
        usual = _STANDARD.get(name.title())
        colour = usual.colour if usual else _COLOURS.get(name.title()) or next(spare, _COLOURS["Black"])
        own = tuple(ranks[card_ranks(game.deck)[card]] for card in members(game.deck.suit(name)))
        suits.append(Suit(name, symbol, colour, game.deck.suit(name), own))
    return Appearance(
        suits=tuple(suits),
        ranks=tuple(ranks.values()),
        rules=lambda row: _rules(game, doc),
        board=lambda row, words: None,
        outcome=lambda row, trick, words: ".",
        pile_label="won",
        counting=cache(partial(_counting, game, blank_row)),
    )


def _spellings(rank: str, game: TrickGame) -> tuple[str, ...]:
    """A rank of the usual deck has its usual spellings, unless another rank has taken one of them."""
    usual = next((spellings for spellings in STANDARD.ranks if rank in spellings), (rank,))
    return usual if set(usual) & set(rank_names(game.deck)) == {rank} else (rank,)


def _counting(game: TrickGame, blank_row: Callable[[], Rows]) -> Cards:
    """The cards that change a score by themselves. Where none does, piles matter only in a game without bids."""

    def score_with(won: Cards) -> object:
        row = blank_row()[0]
        row["played"] = row["won"][0] = row["tricks"][0] = won
        row["tricks_done"] = row["tricks_won"][0] = row["bids"][0] = 1
        return game.score(Hand(row), 0)

    if game.before_play:  # what a card is worth depends on the contract, and a remark can say it
        return 0
    with suppress(Exception):  # no real hand ends after one trick, so a sound rule may fail on this one
        if found := sum(1 << card for card in members(game.deck.all) if score_with(1 << card) != score_with(0)):
            return found
    return 0 if game.bids else game.deck.all


def _rules(game: TrickGame, doc: str) -> list[str]:
    names, suits = card_names(game.deck), suit_names(game.deck)
    missing, stock = missing_cards(game.deck), len(names) - game.players * game.hand_size
    rules = [
        f"The deck has {len(names)} cards, in {joined(suits)}. From low to high, the ranks are"
        f" {' '.join(rank_names(game.deck))}. A card's name is its rank and then its suit's initial."
        + f" The deck lacks {' '.join(missing)}."
        * bool(missing),
        f"Each player gets {counted(game.hand_size, 'card')}, and play goes clockwise."
        + f" The stock, of {counted(stock, 'card')}, is not played." * bool(stock and not game.widow)
        + f" {counted(game.widow, 'card')} of the {stock} left over may be picked up." * bool(game.widow),
    ]
    if game.teams and len(game.teams) < game.players:
        team = "All the players" if len(game.teams) == 1 else "You and the player across from you"
        rules.append(f"{team} are a team, and share one score.")
    if game.pass_cards and any(game.pass_to):
        ways = [pass_direction(offset, game.players) if offset else "not at all" for offset in game.pass_to]
        way = ways[0] if len(ways) == 1 else f"hand by hand in this order: {', '.join(ways)}"
        rules.append(f"Each player first passes {counted(game.pass_cards, 'card')} face down, {way}.")
    if game.bids:
        rules.append(f"Each player bids once, from 0 to {game.bids - 1}, starting on the dealer's left.")
    opener = f"The holder of {game.opening_card} leads it" if game.opening_card else "The dealer's left leads"
    opener = "Unless a rule below says otherwise, the dealer's left leads" if game.before_play else opener
    follow = "Unless a rule below says otherwise, you" if game.legal_cards else "You"
    rules.append(f"{opener} to the first trick. {follow} must follow the led suit if you can, or else play any card.")
    rules.append(f"{_trump_rule(game)} Whoever takes a trick leads the next.")
    rules += [f"In {order.name}: {text}" for order in game.orders if (text := ranking_text(game.deck, order))]
    own = (
        doc.split("\n\n")
        if doc
        else [rule.__doc__ or "" for rule in (game.may_bid, game.legal_cards, game.score) if rule]
    )
    scores = "A hand scores from {} to {}.".format(*game.score_range)
    return rules + ([" ".join(paragraph.split()) for paragraph in own if paragraph] or [scores])


def _trump_rule(game: TrickGame) -> str:
    takes = "The best trump in a trick takes it. Without a trump, the best card of the led suit does."
    if game.orders:
        card = {TURN_UP: "The top card of the stock", DEALERS_CARD: "The dealer's last card"}.get(str(game.trump))
        chosen = "The contract says what is trump. " * (len(game.orders) > 1)
        return f"{f'{card} is turned up. ' if card else ''}{chosen}A trump follows suit as a trump. {takes}"
    if game.trump is None:
        return "There are no trumps: the best card of the led suit takes the trick."
    if game.trump == TURN_UP:
        trump = "The top card of the stock is turned up, and its suit is trump."
    elif game.trump == DEALERS_CARD:
        trump = "The dealer's last card is turned up, and its suit is trump."
    else:
        trump = (
            f"Trump is {game.trump}." if isinstance(game.trump, str) else "Any trump is named before the first lead."
        )
    return f"{trump} {takes}"


def ranking_text(deck: Deck, order: Order) -> str:
    """How an order ranks the cards, or nothing if it is the printed order with at most a suit as trump."""
    trumps = " ".join(card_names(deck)[card] for card in ranking(deck, order)[0])
    ranks = " ".join(map(str, order.ranks or rank_names(deck)))
    is_printed = ranks == " ".join(rank_names(deck))
    if is_printed and (isinstance(order.trump, str) or not trumps):
        return ""
    text = f"From the best down, the trumps are {trumps}." if trumps else "There is no trump."
    return text if is_printed else f"{text} From low to high, the other cards rank {ranks}."
