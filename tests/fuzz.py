"""What each of our parsers must do with any input, and a way to fuzz it with atheris.

    pip install atheris
    python -m tests.fuzz records -max_total_time=30

Once a parser is mended, add the input that it failed on to `SEEDS`, which test_fuzz.py runs.
"""

import json
import sys
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import glt_env

FIXTURE = Path(__file__).parent / "data" / "records-v1.jsonl"


def text_of(data):
    """As a command-line argument arrives: bytes that are not UTF-8 become lone surrogates."""
    return data.decode(errors="surrogateescape")


@cache
def tables():
    return [glt_env.env(), glt_env.env(game="greem"), glt_env.env(suits=(2, 3, 4))]


@cache
def reply_readers():
    from glt_env.adapters.text.replies import ReplyReader
    from glt_env.envs.base import table_of

    return [(ReplyReader(table_of(env)), env) for env in tables()]


def specs(data):
    """A spec is refused, or it means the same after being written out. Nothing that it names is imported."""
    try:
        spec = glt_env.AgentSpec.parse(text_of(data))
        spec.absolute()
    except ValueError:
        return
    assert glt_env.AgentSpec.parse(str(spec)) == spec


def cards(data):
    """A card is refused, or it is in the deck."""
    for env in tables():
        try:
            card = env.parse_card(text_of(data))
        except ValueError:
            continue
        assert env.parse_card(env.card_names[card]) == card


def counts(data):
    """A count is refused, or it agrees with `int` wherever that reads it too."""
    text = text_of(data)
    try:
        count = glt_env.parse_count(text)
    except ValueError:
        return
    assert type(count) is int
    assert not text.isdigit() or count == int(text)


def records(data):
    """A file is refused by name, or its records survive being added to it and loaded again."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.jsonl")
        path.write_bytes(data)
        try:
            loaded = glt_env.load_records(path)
        except ValueError as error:
            refusal = str(error)
        else:
            assert glt_env.append_records(path, loaded) == 2 * len(loaded)
            assert glt_env.load_records(path) == loaded * 2
            return
        assert refusal.startswith(str(path))


def replies(data):
    """A language model's reply is refused with a reason, or it chooses a card of the deck or a bid."""
    from glt_env.adapters.text.replies import BadReplyError

    for (reader, env), bidding in product(reply_readers(), (False, True)):
        try:
            choice = reader.choice_in(text_of(data), bidding)
        except BadReplyError:
            continue
        assert choice in range(10_000 if bidding else len(env.card_names))
        if not bidding:
            assert reader.choice_in(f"<answer>{env.card_names[choice]}</answer>") == choice


def flags(data):
    """The words after `glt train` are refused, or give values for its fields."""
    from training.cli.flags import given_flags
    from training.cli.train import Options

    words = text_of(data).split(" ")
    if {"-h", "--help"} & set(words) or b"py:" in data:  # the first two exit, and the last imports a module
        return
    try:
        given = given_flags(Options, words, "glt train")
    except ValueError:
        return
    assert given.keys() <= Options.__dataclass_fields__.keys()


# Valid inputs, for a fuzzer to start from.
SEEDS = {
    specs: [b"pimc:worlds=256", b"py:bots:Greedy:depth=2,a-b=c", b"expert:policy=runs/a:sample=true,worlds=8", b"~/a"],
    cards: [b"r7", b"red 7", b"the queen of spades", "10\u2665".encode()],
    counts: [b"1e5", b"2M", b"100_000", b"2,000,000", b"-0.5k"],
    records: [
        FIXTURE.read_bytes(),
        b"[" + FIXTURE.read_bytes().splitlines()[1] + b"]",
        b'{"version":1,"options":{"suits":[2,3,4],"sweeps":false},"agents":["a","b","c"],"dealer":1.0,'
        b'"deals":[["O1","O2","M1","M2","M3","G1","G2","G3","G4"]],"moves":["G2"]}',
    ],
    replies: [
        b"<think>R1 or R2</think><answer>red 7</answer>",
        rb"\boxed{\text{Q}\spadesuit}",
        b"Not M2, so I play M1.",
        b"I hold 2 aces, so I bid three tricks.",
    ],
    flags: [
        b"--game oh_hell --rules hand_size=3 num-suits=2 --minutes 90s --no-tensorboard",
        b"--suits 2 3 4 --opponents self=0.5 pimc:worlds=4=.5 --rank-timeout=2min --save-every 1M --",
    ],
}

# Regular expressions and the JSON decoder give a fuzzer no coverage to follow, so it is told their words.
WORDS = r"""
    py: ppo expert :policy= ,opponents= :a= , = ~ ~x ./ / .. e9 e-9 .000 ,000 _ k M
    null true false NaN 1e999 1.5 -1 100 [] {} [[]] "" "self":1, "suits":[2,3], "suits":[], "num_hands":2,
    "game":"greem", "lead_trump":true, "on_illegal":"forfeit", "dealer":0, "num_players":2, "R1", \ud800
    <think> </think> <answer> </answer> \boxed{ } \text{ not or of red queen spades R7 10H bid nil play
    --rules --game --minutes --steps --no- None hearts pass_to= min
"""


def main():
    import atheris

    name, *switches = sys.argv[1:]
    [target] = [function for function in SEEDS if function.__name__ == name]
    # Numba cannot compile instrumented code, so the engine is imported first and only the parsers are instrumented.
    parsers = ["_counts", "agents.spec", "display.names", "records.reading", "records.schema", "adapters.text.replies"]
    for seed in SEEDS[target]:
        target(seed)
    modules = [*(f"glt_env.{parser}" for parser in parsers), "training.cli.flags"]
    for module in filter(None, map(sys.modules.get, modules)):
        for member in list(vars(module).values()):
            for function in vars(member).values() if isinstance(member, type) else [member]:
                function = getattr(function, "__func__", function)
                if hasattr(function, "__code__") and function.__code__.co_filename == module.__file__:
                    atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as folder:
        corpus, dictionary = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        dictionary.write_text("".join(f"{json.dumps(word)}\n" for word in WORDS.split()))
        for number, seed in enumerate(SEEDS[target]):
            Path(corpus, str(number)).write_bytes(seed)
        settings = [f"-dict={dictionary}", "-timeout=5", "-len_control=0", "-max_len=1000"]
        atheris.Setup([sys.argv[0], str(corpus), *settings, *switches], atheris.instrument_func(target))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
