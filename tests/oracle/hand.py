"""What a hand of either game is: seats that take turns to play cards to tricks."""

from collections import namedtuple

DUMMY = "dummy"

Play = namedtuple("Play", "seat card")


class Hand:
    """A seat is a player's index or `DUMMY`. Subclasses give `suit_of`, `trump`, `leads`, `take` and `scores`."""

    def __init__(self, deal, dealer, num_players, cards_each):
        self.deal = list(deal)
        self.dealer = dealer
        self.num_players = num_players
        self.cards_each = cards_each
        self.held = {p: sorted(self.deal[p * cards_each : (p + 1) * cards_each]) for p in range(num_players)}
        self.rest = self.deal[num_players * cards_each :]
        self.seats = [(dealer + 1 + i) % num_players for i in range(num_players)]  # clockwise, the dealer last
        self.turn = self.seats[0]
        self.tricks = []
        self.winners = []
        self.trumps = []
        self.trick = []

    @property
    def over(self):
        return len(self.tricks) == self.cards_each

    @property
    def plays(self):
        return [play for trick in [*self.tricks, self.trick] for play in trick]

    @property
    def led_suit(self):
        return self.suit_of(self.trick[0].card) if self.trick else None

    def of_suit(self, cards, suit):
        return [card for card in cards if self.suit_of(card) == suit]

    def legal(self):
        if not self.trick:
            return self.leads()
        return self.of_suit(self.held[self.turn], self.led_suit) or list(self.held[self.turn])

    def best_play(self):
        """The play that is winning the trick. Within a suit, ids rise with rank."""
        cards = [play.card for play in self.trick]
        best = max(self.of_suit(cards, self.trump()) or self.of_suit(cards, self.led_suit))
        return self.trick[cards.index(best)]

    def play(self, card):
        assert card in self.legal()
        self.held[self.turn].remove(card)
        self.trick.append(Play(self.turn, card))
        if len(self.trick) < len(self.seats):
            self.turn = self.seats[(self.seats.index(self.turn) + 1) % len(self.seats)]
            return
        self.turn = self.best_play().seat
        self.trumps.append(self.trump())
        self.winners.append(self.turn)
        self.tricks.append(self.trick)
        self.trick = []
        self.take(self.turn, [play.card for play in self.tricks[-1]])
