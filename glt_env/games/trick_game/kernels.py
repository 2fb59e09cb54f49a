"""Finding out whether a game's `legal_cards` is of the form "must, if able", on which redealing relies."""

from ...engine.cards import holds, lowest, without_lowest
from ...engine.chance import random_card, shuffle
from ...engine.jit import kernel
from ...engine.phases import shown_lacking
from ...engine.row import PLAYING, Rows
from ..flow import play, start_hand


@kernel
def is_irregular(scratch: Rows, number: int, hands: int) -> bool:
    """Play random hands of one number, and look for a card whose legality `shown_lacking` gets wrong."""
    game = scratch[0]
    for hand in range(hands):
        game.seed, game.dealer, game.number = number * hands + hand, hand % game.players, number
        shuffle(game)
        start_hand(game)
        while game.legal:
            held = game.hands[game.turn]
            cards = held if game.phase == PLAYING and (game.played or game.opening_card < 0) else 0
            while cards:
                card, cards = lowest(cards), without_lowest(cards)
                if holds(game.legal, card) == (shown_lacking(game, card) & held != 0):
                    return True
            play(game, random_card(game, game.legal))
    return False
