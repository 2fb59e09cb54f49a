"""Hearts: pass the danger, smoke out the queen, duck whatever can be ducked, and unload when void."""

from collections.abc import Callable

from glt_env import Deck, Hand, count_cards, ids_of

from .card_play import current_trick, duck, seats_to_follow, strongest, sure_winners, unseen_cards, weakest

DECK = Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "23456789TJQKA")
HEARTS, SPADES, QUEEN, TOP_SPADES = DECK.suit("Hearts"), DECK.suit("Spades"), DECK.cards("QS"), DECK.cards("KS", "AS")
LOW_SPADES = SPADES & ~TOP_SPADES & ~QUEEN
SAFE_GUARDS = 4
"""With this many spades below the queen, the high ones are seldom forced out."""


def hearts_heuristic(jack_of_diamonds: bool) -> Callable[[Hand, int, int], int]:
    jack = DECK.cards("JD") if jack_of_diamonds else 0

    def heuristic(hand: Hand, held: int, legal: int) -> int:
        return _pass(hand, held, jack) if hand.passing else _card(hand, held, legal, jack)

    return heuristic


def _pass(hand: Hand, held: int, jack: int) -> int:
    exposed = held & (QUEEN | TOP_SPADES) if count_cards(held & LOW_SPADES) < SAFE_GUARDS else 0
    return ids_of(exposed)[0] if exposed else strongest(hand, held, held & ~SPADES & ~jack or held)


def _card(hand: Hand, held: int, legal: int, jack: int) -> int:
    trick, queen_is_out = current_trick(hand), unseen_cards(hand, held) & QUEEN
    dangers = QUEEN | (TOP_SPADES if queen_is_out else 0)
    ordinary = legal & ~dangers & ~jack or legal & ~QUEEN or legal
    if (trick | legal) & jack and not trick & QUEEN:
        takers = sure_winners(hand, held, legal) & (~dangers if trick & jack else jack)
        if takers:
            return ids_of(takers)[0]
    if not hand.led:
        smokers = legal & LOW_SPADES if queen_is_out and not legal & TOP_SPADES else 0
        return ids_of(smokers)[-1] if smokers else weakest(hand, held, ordinary)
    if legal & dangers & ~hand.beating:
        return ids_of(legal & dangers & ~hand.beating)[0]
    if not legal & hand.led:
        return strongest(hand, held, ordinary)
    is_harmless = not trick & (HEARTS | QUEEN) and (not seats_to_follow(hand) or not hand.tricks_done)
    return ids_of(legal & ~QUEEN or legal)[-1] if is_harmless else duck(hand, held, ordinary)
