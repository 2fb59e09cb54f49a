"""Judging and choosing cards in any game. `held` is the player's own cards, and a choice is a card's id."""

from glt_env import Hand, count_cards, ids_of


def unseen_cards(hand: Hand, held: int) -> int:
    return hand.deck & ~(held | hand.played | hand.turned_up)


def current_trick(hand: Hand) -> int:
    finished = 0
    for cards in hand.won:
        finished |= cards
    return hand.played & ~finished


def seats_to_follow(hand: Hand) -> int:
    return hand.players - 1 - count_cards(current_trick(hand))


def height(hand: Hand, card: int, rivals: int) -> float:
    """The share of its suit's rivals that a card beats; 1 if it has none."""
    others = rivals & hand.suit_of[card]
    return count_cards(others & ~hand.higher[card]) / count_cards(others) if others else 1.0


def _by_strength(hand: Hand, held: int, cards: int, sign: int) -> int:
    """Between equals, the card of the shorter suit."""
    rivals, best, best_value = unseen_cards(hand, held), -1, -9.0
    for card in ids_of(cards):
        strength = height(hand, card, rivals) + 2 * (hand.trump >> card & 1)
        value = sign * strength - 0.01 * count_cards(held & hand.suit_of[card])
        if value > best_value:
            best, best_value = card, value
    return best


def strongest(hand: Hand, held: int, cards: int) -> int:
    return _by_strength(hand, held, cards, 1)


def weakest(hand: Hand, held: int, cards: int) -> int:
    return _by_strength(hand, held, cards, -1)


def sure_winners(hand: Hand, held: int, legal: int) -> int:
    """The legal cards that take this trick, however the unseen cards lie."""
    threats, winners = 0, 0
    for place in range(1, seats_to_follow(hand) + 1):
        threats |= unseen_cards(hand, held) & ~hand.lacks[(hand.turn + place) % hand.players]
    for card in ids_of(legal & hand.beating):
        if not threats & hand.higher[card]:
            winners |= 1 << card
    return winners & hand.trump if threats & hand.trump else winners


def duck(hand: Hand, held: int, cards: int) -> int:
    """Lose the trick with the highest card that can. If none can, play low, or high if playing last."""
    if cards & ~hand.beating:
        return strongest(hand, held, cards & ~hand.beating)
    return weakest(hand, held, cards) if seats_to_follow(hand) else strongest(hand, held, cards)


def try_to_win(hand: Hand, held: int, legal: int) -> int:
    """Take the trick as cheaply as is safe, and throw the weakest card on one that is lost."""
    winners, sure = legal & hand.beating, sure_winners(hand, held, legal)
    if sure or not winners:
        return weakest(hand, held, sure or legal)
    if not hand.led:  # lead the best card of a side suit, and otherwise keep the high cards back
        side = legal & ~hand.trump or legal
        best = strongest(hand, held, side)
        return best if height(hand, best, unseen_cards(hand, held)) == 1 else weakest(hand, held, side)
    return strongest(hand, held, winners) if winners & hand.led else weakest(hand, held, winners)


def likely_tricks(hand: Hand, held: int) -> float:
    """Each card counts by its chance of being the best, with more for long trumps and less for long side suits."""
    rivals, total = unseen_cards(hand, held), 0.0
    dealt_share = (hand.players - 1) * count_cards(held) / count_cards(rivals)
    for card in ids_of(held):
        suit, above = hand.suit_of[card], hand.higher[card]
        higher, guards = count_cards(rivals & above), count_cards(held & suit & ~above) - 1
        rounds = dealt_share * count_cards(rivals & suit) / (hand.players - 1)  # until an opponent is likely to be void
        chance = (0.6 if guards >= higher else 0.5 * (1 - dealt_share) + 0.05) ** higher
        if hand.trump >> card & 1:
            total += max(chance, 0.9 if count_cards(held & above) >= rounds - 0.5 else 0.25)
        else:
            total += chance * min(max(rounds - count_cards(held & above) - higher, 0.0) / 2, 0.95)
    return total


def nearest_bid(tricks: float, bids: int) -> int:
    best = ids_of(bids)[0]
    for bid in ids_of(bids):
        if abs(bid - tricks) < abs(best - tricks):
            best = bid
    return best
