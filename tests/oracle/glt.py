"""One hand of Good Little Tricks."""

from tests.oracle.hand import DUMMY, Hand

SUIT_SIZES = {"O": 2, "M": 3, "G": 4, "P": 5, "B": 6, "R": 7}
NAMES = [f"{letter}{rank}" for letter, size in SUIT_SIZES.items() for rank in range(1, size + 1)]
SUIT_OF = ["OMGPBR".index(name[0]) for name in NAMES]
SUITS = [[card for card in range(27) if SUIT_OF[card] == suit] for suit in range(6)]  # smallest first
CARDS_EACH = {2: 9, 3: 9, 4: 6, 5: 5}
HANDS_IN_A_GAME = {2: 4, 3: 6, 4: 4, 5: 5}


class GltHand(Hand):
    names = NAMES
    num_suits = 6
    sign = -1  # low scores are good

    def __init__(self, deal, dealer, num_players):
        super().__init__(deal, dealer, num_players, CARDS_EACH[num_players])
        self.spares, self.stack = self.rest, []
        if num_players == 2:
            self.spares, self.stack = [], self.rest[3:]
            self.held[DUMMY] = sorted(self.rest[:3])  # its line
            self.seats.insert(0, DUMMY)
            self.turn = DUMMY
        self.display = list(self.spares)
        self.taken = {seat: [] for seat in self.seats}

    def suit_of(self, card):
        return SUIT_OF[card]

    def face_down(self):
        return list(self.stack)

    def trump(self):
        # Cards in the open trick were unplayed when it began.
        unplayed = [card for cards in self.held.values() for card in cards] + self.stack
        unplayed += [play.card for play in self.trick]
        return min((SUIT_OF[card] for card in unplayed), key=lambda suit: len(SUITS[suit]), default=None)

    def leads(self):
        held, trump = self.held[self.turn], self.trump()
        return [card for card in held if SUIT_OF[card] != trump] or list(held)

    def dummy_card(self):
        line = sorted(self.held[DUMMY])
        if not self.trick:
            return line[-1]
        following = self.of_suit(line, self.led_suit)
        return following[-1] if following else line[0]

    def take(self, winner, cards):
        self.display += cards
        for suit in SUITS:
            if all(card in self.display for card in suit):
                self.taken[winner] += suit
                self.display = [card for card in self.display if card not in suit]
        if self.stack:
            self.held[DUMMY] = sorted([*self.held[DUMMY], self.stack.pop(0)])

    def scores(self):
        points = {seat: len(cards) for seat, cards in self.taken.items()}
        if 27 in points.values():
            return {seat: 0 if claimed == 27 else 27 for seat, claimed in points.items()}
        return points
