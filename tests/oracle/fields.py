"""Each field of the observation and the state, worked out from the oracle as its documented meaning says."""

import numpy as np

from tests.oracle.greem import FACE_UP_AT_FIRST, suit_values
from tests.oracle.hand import DUMMY

AHEAD = [1, 2, 4, 6, 9, 12, 15, 18, 21, 24, 27, 28, 34, 42, 55, 82]
LEAD_THRESHOLDS = sorted(AHEAD + [1 - points for points in AHEAD])


def unary(number, width):
    return [place < number for place in range(width)]


def binary(number, width):
    return [number >> place & 1 for place in range(width)]


def padded(rows, length, width):
    return rows + [[0] * width] * (length - len(rows))


class Fields:
    """A method for each field. It takes the field's shape, and returns its flags."""

    score_unit = 1

    def __init__(self, game, observer):
        self.game, self.now, self.observer = game, game.hand, observer
        now = self.now
        self.deck = range(len(now.names))
        self.suits = [now.of_suit(self.deck, suit) for suit in range(now.num_suits)]
        self.players = [(observer + place) % game.num_players for place in game.players]
        self.seats = self.players + [DUMMY] * (DUMMY in now.seats)
        self.own = now.held[observer]
        self.hidden = [card for player in self.players[1:] for card in now.held[player]] + now.face_down()
        self.live_rivals = self.hidden + now.held.get(DUMMY, [])
        self.on_turn = None if game.over else now.turn
        self.playable = now.legal() if self.on_turn == observer else []

    def cards(self, cards):
        flags = np.zeros(len(self.deck), np.int8)
        flags[list(cards)] = 1
        return flags

    def cards_where(self, test):
        return [test(card) for card in self.deck]

    def lengths(self, cards):
        return [flag for suit in self.suits for flag in unary(len(set(suit) & set(cards)), len(suit))]

    def whole_suits(self, *suits):
        return self.cards_where(lambda card: self.now.suit_of(card) in suits)

    def ranked(self, cards, count):
        """In each card's suit, the flag for its number of live cards above or below."""
        return self.cards(
            self.suits[self.now.suit_of(card)][count(card, self.own + self.live_rivals)] for card in cards
        )

    def ranks(self, cards):
        return [self.ranked(cards, self.higher), self.ranked(cards, self.lower), self.lengths(cards)]

    def higher(self, card, cards):
        return sum(other > card for other in self.now.of_suit(cards, self.now.suit_of(card)))

    def lower(self, card, cards):
        return sum(other < card for other in self.now.of_suit(cards, self.now.suit_of(card)))

    def beats(self, card, best):
        suit_of = self.now.suit_of
        return card > best if suit_of(card) == suit_of(best) else suit_of(card) == self.now.trump()

    def suits_lacked(self, player):
        suit_of, lacked = self.now.suit_of, set()
        for trick in [*self.now.tricks, self.now.trick]:
            for seat, card in trick[1:]:
                if seat == player and suit_of(card) != suit_of(trick[0].card):
                    lacked.add(suit_of(trick[0].card))
        return lacked

    def may_hold(self, seat):
        if seat == DUMMY:
            return self.now.held[DUMMY]
        lacked = self.suits_lacked(seat)
        return [card for card in self.hidden if self.now.suit_of(card) not in lacked]

    # The history.

    def totals(self, shape):
        return [binary(int(self.game.total(seat) * self.score_unit), shape[1]) for seat in self.seats]

    def hands_left(self, shape):
        return binary(self.game.num_hands - len(self.game.finished_hands), *shape)

    def played_in(self, shape):
        tricks = [trick for trick in [*self.now.tricks, self.now.trick] if trick]
        return padded([self.cards(card for _, card in trick) for trick in tricks], *shape)

    def leaders(self, shape):
        leaders = [self.now.seats[0], *self.now.winners][: self.now.cards_each]
        return padded([[seat == leader for seat in self.seats] for leader in leaders], *shape)

    def turned_up(self, shape):
        return padded([self.cards(cards) for cards in self.reveals()], *shape)

    def reveals(self):
        """The stock's face-up cards, in the groups in which they were turned up."""
        face_up = [card for card in self.now.rest if card not in self.now.face_down()]
        return [face_up[: self.opening()]] + [[card] for card in face_up[self.opening() :]]

    def dealer(self, shape):
        return [player == self.now.dealer for player in self.players]

    def hand(self, shape):
        return self.cards(self.own)

    def played_by(self, shape):
        return [self.cards(card for who, card in self.now.plays if who == seat) for seat in self.seats]

    # Features of the trick.

    def turn(self, shape):
        return [player == self.on_turn for player in self.players]

    def tricks_done(self, shape):
        return unary(len(self.now.tricks), *shape)

    def trick_size(self, shape):
        return [size == len(self.now.trick) for size in range(len(self.seats))]

    def best_seat(self, shape):
        return [bool(self.now.trick) and seat == self.now.best_play().seat for seat in self.seats]

    def trick(self, shape):
        return self.cards(card for _, card in self.now.trick)

    def unseen(self, shape):
        return self.cards(self.hidden)

    # Features of each card.

    def leading_cards(self):
        return [card for card in self.playable if not self.now.trick or self.beats(card, self.now.best_play().card)]

    def takes_lead(self, shape):
        return self.cards(self.leading_cards())

    def sure_winner(self, shape):
        done = [self.observer] + [seat for seat, _ in self.now.trick]
        threats = [card for seat in self.seats if seat not in done for card in self.may_hold(seat)]
        return self.cards(card for card in self.leading_cards() if not any(self.beats(x, card) for x in threats))

    def rivals_above(self, shape):
        return np.transpose(self.cards_where(lambda card: unary(self.higher(card, self.live_rivals), shape[0])))

    def rivals_below(self, shape):
        return np.transpose(self.cards_where(lambda card: unary(self.lower(card, self.live_rivals), shape[0])))

    def own_above(self, shape):
        return self.cards_where(lambda card: self.higher(card, self.own) > 0)

    def own_below(self, shape):
        return self.cards_where(lambda card: self.lower(card, self.own) > 0)

    # Features of each suit.

    def led(self, shape):
        return self.whole_suits(self.now.led_suit)

    def trump(self, shape):
        return self.whole_suits(self.now.trump())

    def lacks(self, shape):
        return [self.whole_suits(*self.suits_lacked(player)) for player in self.players[1:]]

    def own_depths(self, shape):
        return self.ranked(self.own, self.higher)

    def own_heights(self, shape):
        return self.ranked(self.own, self.lower)

    def own_lengths(self, shape):
        return self.lengths(self.own)

    def rival_lengths(self, shape):
        return self.lengths(self.live_rivals)

    def best_depth(self, shape):
        return self.ranked([self.now.best_play().card] if self.now.trick else [], self.higher)

    # The race over the whole game.

    def hands_to_go(self, shape):
        return unary(self.game.num_hands - len(self.game.finished_hands) - 1, *shape)

    def lead(self, shape):
        leads = [int(self.game.total(self.observer) - self.game.total(player)) for player in self.players[1:]]
        return [[lead >= threshold for threshold in LEAD_THRESHOLDS] for lead in leads]

    # The state alone.

    def viewer(self, shape):
        return [player == self.observer for player in self.game.players]

    def face_down(self, shape):
        return padded([self.cards([card]) for card in self.now.face_down()], *shape)

    def stock_depths(self, shape):
        return padded([self.ranked([card], self.higher) for card in self.now.face_down()[: shape[0]]], *shape)

    def other_ranks(self, shape):
        return [self.ranks(self.now.held[player]) for player in self.players[1:]]

    def other_hands(self, shape):
        return [self.cards(self.now.held[player]) for player in self.players[1:]]


class GltFields(Fields):
    estimates = ()

    def opening(self):
        return min(3, self.now.cards_each) if DUMMY in self.seats else len(self.now.spares)

    def suits_lacked(self, player):
        lacked = super().suits_lacked(player)
        if self.now.lead_trump:
            return lacked
        for trick, trump in zip([*self.now.tricks, self.now.trick], [*self.now.trumps, self.now.trump()], strict=True):
            if trick and trick[0].seat == player and self.now.suit_of(trick[0].card) == trump:
                lacked |= set(range(self.now.num_suits)) - {trump}
        return lacked

    def claims(self, shape):
        return [self.cards(self.now.taken[seat]) for seat in self.seats]

    def next_trump(self, shape):
        unplayed = {self.now.suit_of(card) for card in self.own + self.live_rivals}
        return self.whole_suits(min(unplayed - {self.now.trump()}, default=None))

    def can_sweep(self, shape):
        return [not any(self.now.taken[other] for other in self.seats if other != seat) for seat in self.seats]

    def stake(self, shape):
        shown = set(self.now.display) | {card for _, card in self.now.trick}
        return unary(sum(len(suit) for suit in self.suits if shown >= set(suit)), *shape)

    def dummy_line(self, shape):
        return self.cards(self.now.held[DUMMY])

    def dummy_ends(self, shape):
        suits = [self.now.suit_of(card) for card in self.now.held[DUMMY]]
        return [self.whole_suits(*suits[:1]), self.whole_suits(*suits[-1:])]

    def dummy_ranks(self, shape):
        return self.ranks(self.now.held[DUMMY])

    def dummy_on_left(self, shape):
        return [self.observer == self.now.dealer]

    def dummy_higher(self, shape):
        return self.cards_where(lambda card: self.higher(card, self.now.held[DUMMY]) > 0)


class GreemFields(Fields):
    score_unit = 12
    estimates = ("likely_worth", "stake")  # the rules do not fix these, so they have their own test

    def opening(self):
        return FACE_UP_AT_FIRST[self.game.num_players]

    def piles(self, shape):
        return [self.lengths(self.now.taken[player]) for player in self.players]

    def scoring_lengths(self, shape):
        return self.lengths(self.now.face_up())

    def final_worth(self, shape):
        return [flag for worth in self.true_worths() for flag in unary(int(3 * (worth + 1) + 0.5), 13)]

    def true_worths(self):
        return suit_values(self.now.suit_counts(self.now.rest))


def fields_of(game, observer):
    return {"glt": GltFields, "greem": GreemFields}[game.game](game, observer)
