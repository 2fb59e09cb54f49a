"""One hand of GREEM."""

from fractions import Fraction

from tests.oracle.hand import Hand

NAMES = [rank + suit for suit in "CDHS" for rank in "23456789TJQKA"]
CARDS_EACH = {3: 13, 4: 10}
FACE_UP_AT_FIRST = {3: 0, 4: 2}
PLACE_VALUES = [3, 2, 1, -1]


def suit_values(counts):
    """What a card of each suit is worth: the mean value of the places that suits of its count cover."""
    ranked = sorted(counts, reverse=True)
    covered = [[value for value, other in zip(PLACE_VALUES, ranked, strict=True) if other == count] for count in counts]
    return [Fraction(sum(values), len(values)) for values in covered]


class GreemHand(Hand):
    names = NAMES
    num_suits = 4
    sign = 1  # high scores are good

    def __init__(self, deal, dealer, num_players, reveal_trump=False, tie_rule="share"):
        super().__init__(deal, dealer, num_players, CARDS_EACH[num_players])
        self.reveal_trump = reveal_trump
        self.tie_rule = tie_rule
        self.taken = {seat: [] for seat in self.seats}

    def suit_of(self, card):
        return card // 13

    def face_up(self):
        early = 1 if self.reveal_trump else 0
        return self.rest[: FACE_UP_AT_FIRST[self.num_players] + len(self.tricks) + early]

    def face_down(self):
        return self.rest[len(self.face_up()) :]

    def trump(self):
        return self.suit_of(self.face_up()[-1]) if self.reveal_trump and not self.over else None

    def leads(self):
        return list(self.held[self.turn])

    def take(self, winner, cards):
        self.taken[winner] += cards

    def suit_counts(self, cards):
        return [len(self.of_suit(cards, suit)) for suit in range(4)]

    def scores(self):
        counts = self.suit_counts(self.rest)
        if self.tie_rule == "longest_suit" and len(set(counts)) < 4:
            return {seat: max(self.suit_counts(cards)) for seat, cards in self.taken.items()}
        values = suit_values(counts)
        return {seat: sum(values[self.suit_of(card)] for card in cards) for seat, cards in self.taken.items()}
