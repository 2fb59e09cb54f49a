"""A recurrent policy that reads the hand card by card, with an extra loss for guessing where the unseen cards lie."""

import tempfile
from functools import partial

import torch
import tyro
from torch import Tensor, nn
from torch.nn import functional

import glt_env
import training

WIDTH = 64


class Recurrent(nn.Module):
    """A GRU over the plays so far. The observation holds the whole history, so no state is carried between turns."""

    def __init__(self, env: glt_env.BatchEnv) -> None:
        super().__init__()
        self.fields, self.players, self.cards = env.observation_fields, env.num_players, len(env.card_names)
        self.position = slice(self.fields["hand"].slice.start, self.fields["hands_to_go"].slice.start)
        self.plays = nn.Embedding(self.players * self.cards, WIDTH)  # one vector for each player's each card
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.body = nn.Sequential(nn.Linear(WIDTH + self.position.stop - self.position.start, 2 * WIDTH), nn.ReLU())
        self.policy = nn.Linear(2 * WIDTH, self.cards)
        self.belief = nn.Linear(2 * WIDTH, (self.players - 1) * self.cards)
        known = env.state_space.shape[0] - self.position.start
        self.critic = nn.Sequential(nn.Linear(known, WIDTH), nn.ReLU(), nn.Linear(WIDTH, self.players))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        tokens, lengths = self.sequence(observations)
        outputs, _ = self.gru(self.plays(tokens))
        rows = torch.arange(len(tokens), device=tokens.device)
        memory = functional.pad(outputs, (0, 0, 1, 0))[rows, lengths]  # zeros before any play
        hidden = self.body(torch.cat([memory, observations[:, self.position]], dim=1))
        return self.policy(hidden), self.belief(hidden).unflatten(1, (-1, self.cards))

    def value(self, states: Tensor) -> Tensor:
        values: Tensor = self.critic(states[:, self.position.start :])
        return values

    def sequence(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The plays in order as [n, plays] tokens, and how many of each row's have been made."""
        played_in, played_by, leaders = (
            observations[:, self.fields[name].slice].unflatten(1, self.fields[name].shape)
            for name in ("played_in", "played_by", "leaders")
        )
        seats = torch.arange(self.players, device=observations.device)
        order = (leaders.argmax(dim=2, keepdim=True) + seats) % self.players  # [n, tricks, seats]
        cards = (played_in[:, :, None] * played_by[:, None]).argmax(dim=3)  # each seat's card in each trick
        tokens = order * self.cards + cards.gather(2, order)
        return tokens.flatten(1), played_by.sum(dim=(1, 2)).long()


def hidden_cards(batch: training.Batch, output: training.Output, fields: dict[str, glt_env.Field]) -> dict[str, Tensor]:
    """The cross-entropy of the guess at who holds each unseen card. A coin would score 0.69."""
    (belief,) = output.extras  # [n, other players, cards]
    holders = batch.states[:, fields["other_hands"].slice].reshape_as(belief)
    return {"hidden_cards": -(holders * belief.log_softmax(dim=1)).sum() / holders.sum()}


def main(steps: int = 500_000, games: int = 300) -> None:
    loss = partial(hidden_cards, fields=glt_env.env().state_fields)
    with tempfile.TemporaryDirectory() as folder:
        run = training.train(training.Config(steps=steps, games=512, out=folder), network=Recurrent, loss=loss)
        first, *_, last = (row["hidden_cards"] for row in training.Run(run).metrics())
        policy = training.load_policy(run, network=Recurrent)
    print(f"Hidden-card loss: {first:.3f} at the start, {last:.3f} at the end")
    print("Against random:", glt_env.evaluate(policy, "random", games=games))


if __name__ == "__main__":
    tyro.cli(main)
