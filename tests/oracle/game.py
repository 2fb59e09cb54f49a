"""A whole game of either kind: a series of hands, their totals and their rewards."""

from fractions import Fraction

from tests.oracle.glt import HANDS_IN_A_GAME, GltHand
from tests.oracle.greem import GreemHand
from tests.oracle.hand import DUMMY

HANDS = {"glt": GltHand, "greem": GreemHand}


class Game:
    """Takes the options of `glt_env.env`, and a deal for each hand. The Dummy moves by itself."""

    def __init__(self, deals, dealer=None, *, game="glt", num_players=None, num_hands=None, reward="margin", **variant):
        self.num_players = num_players or {"glt": 3, "greem": 4}[game]
        self.num_hands = num_hands or (HANDS_IN_A_GAME[self.num_players] if game == "glt" else 1)
        self.players = range(self.num_players)
        self.game, self.deals, self.reward, self.variant = game, deals, reward, variant
        self.finished_hands = []
        self.start_hand(self.num_players - 1 if dealer is None else dealer)

    @property
    def over(self):
        return len(self.finished_hands) == self.num_hands

    def start_hand(self, dealer):
        self.hand = HANDS[self.game](self.deals[len(self.finished_hands)], dealer, self.num_players, **self.variant)
        self.move_dummy()

    def move_dummy(self):
        while not self.hand.over and self.hand.turn == DUMMY:
            self.hand.play(self.hand.dummy_card())

    def total(self, seat):
        return sum(hand.scores()[seat] for hand in self.finished_hands)

    def winners(self):
        merits = [self.hand.sign * self.total(player) for player in self.players]
        return [player for player in self.players if merits[player] == max(merits)]

    def play(self, card):
        """Play a card for the player on turn, and return every player's reward."""
        self.hand.play(card)
        self.move_dummy()
        if not self.hand.over:
            return [0] * self.num_players
        self.finished_hands.append(self.hand)
        rewards = self.rewards_for_hand()
        if not self.over:
            self.start_hand((self.hand.dealer + 1) % self.num_players)
        return rewards

    def rewards_for_hand(self):
        if self.reward == "win":
            winners = self.winners() if self.over else []
            return [Fraction(1, len(winners)) if player in winners else 0 for player in self.players]
        points = [self.hand.sign * self.hand.scores()[player] for player in self.players]
        if self.reward == "points":
            return points
        return [own - Fraction(sum(points) - own, self.num_players - 1) for own in points]
