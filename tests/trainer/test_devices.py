"""Training off the CPU, on torch's fake and meta tensors. They hold no numbers, but refuse to mix devices."""

import pytest
import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode

import glt_env
import training
from examples.recurrent_policy import Recurrent
from tests.trainer.test_targets import games_of
from training.algorithms.lifetime import start
from training.algorithms.state import from_state, to_state

GPU = torch.device("meta")
"""A build of torch without CUDA cannot make even a fake weight there. Any second device shows the same mistakes."""


def test_what_start_makes_and_a_losss_weights_join_the_network_on_its_device():
    class Mine(training.PPO):
        def start(self):
            self.temperatures, self.heads = nn.Parameter(torch.zeros(3)), [nn.Linear(3, 3)]

    algorithm, loss = Mine(), nn.Linear(3, 1)
    algorithm.model, algorithm.network = nn.Linear(3, 3, device=GPU), nn.Module()
    parts = start(algorithm, loss)
    values = algorithm.model(torch.zeros(5, 3, device=GPU))
    total = loss(algorithm.heads[0](values) * algorithm.temperatures).sum()
    assert [gradient.device for gradient in torch.autograd.grad(total, list(parts.values()))] == [GPU] * 5


def test_an_optimisers_state_goes_back_to_its_device():
    def adam(device):
        weight = nn.Parameter(torch.zeros(3, device=device))
        weight.grad = torch.ones_like(weight)
        return torch.optim.Adam([weight])

    trained, resumed = adam(GPU), adam(GPU)
    trained.step()
    saved = {name: torch.ones(part.shape) if part.is_meta else part for name, part in to_state({"a": trained}).items()}
    from_state(saved, {"a": resumed}, GPU)
    (state,) = resumed.state.values()
    assert (state["exp_avg"].device, float(state["step"])) == (GPU, 1)


def test_the_recurrent_example_keeps_to_its_device():
    env = glt_env.batch_env(1)
    with FakeTensorMode():
        with GPU:
            network, observations = Recurrent(env), torch.zeros(5, env.observation_space["observation"].shape[0])
        assert network(observations)[0].device == GPU


def test_an_update_needs_no_index_copy_which_apples_gpus_lack_before_torch_2_8(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.Tensor, "index_copy_", lambda *arguments: pytest.fail("index_copy_"))
    assert games_of(tmp_path, precision="bfloat16").valid.any()
