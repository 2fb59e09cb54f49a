"""One hand of Good Little Tricks."""

from tests.oracle.hand import DUMMY, Hand

LETTERS = {2: "O", 3: "M", 4: "G", 5: "P", 6: "B", 7: "R"}  # by the size of the suit
NAMES = [f"{letter}{rank}" for size, letter in LETTERS.items() for rank in range(1, size + 1)]
HANDS_IN_A_GAME = {2: 4, 3: 6, 4: 4, 5: 5}


class GltHand(Hand):
    sign = -1  # low scores are good

    def __init__(self, deal, dealer, num_players, suits=tuple(LETTERS), sweeps=True, lead_trump=False):
        self.sweeps, self.lead_trump = sweeps, lead_trump
        letters = [LETTERS[size] for size in sorted(suits)]
        self.names = [name for name in NAMES if name[0] in letters]
        self.num_suits = len(letters)
        self.suit_by_card = [letters.index(name[0]) for name in self.names]
        self.suits = [self.of_suit(range(len(self.names)), suit) for suit in range(self.num_suits)]
        super().__init__(deal, dealer, num_players, len(self.names) // max(num_players, 3))
        self.spares, self.stack = self.rest, []
        if num_players == 2:
            self.spares, self.stack = [], self.rest[3:]
            self.held[DUMMY] = sorted(self.rest[:3])  # its line
            self.seats.insert(0, DUMMY)
            self.turn = DUMMY
        self.display = list(self.spares)
        self.taken = {seat: [] for seat in self.seats}

    def suit_of(self, card):
        return self.suit_by_card[card]

    def face_down(self):
        return list(self.stack)

    def trump(self):
        # Cards in the open trick were unplayed when it began.
        unplayed = [card for cards in self.held.values() for card in cards] + self.stack
        unplayed += [play.card for play in self.trick]
        return min((self.suit_by_card[card] for card in unplayed), key=lambda suit: len(self.suits[suit]), default=None)

    def leads(self):
        held, trump = self.held[self.turn], self.trump()
        if self.lead_trump:
            return list(held)
        return [card for card in held if self.suit_by_card[card] != trump] or list(held)

    def dummy_card(self):
        line = sorted(self.held[DUMMY])
        if not self.trick:
            return line[-1]
        following = self.of_suit(line, self.led_suit)
        return following[-1] if following else line[0]

    def take(self, winner, cards):
        self.display += cards
        for suit in self.suits:
            if all(card in self.display for card in suit):
                self.taken[winner] += suit
                self.display = [card for card in self.display if card not in suit]
        if self.stack:
            self.held[DUMMY] = sorted([*self.held[DUMMY], self.stack.pop(0)])

    def scores(self):
        points = {seat: len(cards) for seat, cards in self.taken.items()}
        deck = len(self.names)
        if self.sweeps and deck in points.values():
            return {seat: 0 if claimed == deck else deck for seat, claimed in points.items()}
        return points
