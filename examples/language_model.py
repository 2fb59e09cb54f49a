"""Play a language model in the text environment, then score it on fixed deals.

python examples/language_model.py                 # a stand-in that needs no model
python examples/language_model.py COMMAND ...     # a program that reads a prompt and prints a reply
python examples/language_model.py --model HuggingFaceTB/SmolLM2-135M-Instruct     # pip install ".[language-model]"
"""

import argparse
import subprocess
from collections.abc import Callable

import gymnasium

import glt_env

Ask = Callable[[str], str]


def stand_in(prompt: str) -> str:
    """Answers with the first legal card in the prompt."""
    card = prompt.partition("Legal cards: ")[2].split()[0]
    return f"<think>I will keep it simple.</think> I play {card}."


def program(command: list[str]) -> Ask:
    def ask(prompt: str) -> str:
        return subprocess.run(command, input=prompt, stdout=subprocess.PIPE, text=True, check=True).stdout

    return ask


def chat_model(name: str, seed: int) -> Ask:
    """An instruction-tuned model from the Hugging Face Hub, or from a folder."""
    import transformers

    transformers.set_seed(seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name).float()

    def ask(prompt: str) -> str:
        # A small model tends to recite the rules, so its reply is begun for it.
        opening = "I play <answer>"
        chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": opening}]
        inputs = tokenizer.apply_chat_template(chat, continue_final_message=True, return_tensors="pt", return_dict=True)
        tokens = model.generate(**inputs, max_new_tokens=4, do_sample=True, temperature=0.7)
        return opening + str(tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))

    return ask


def play(ask: Ask, env: gymnasium.Env[str, str], seed: int) -> float:
    """Play one game aloud, and return the model's reward. A training loop would keep the prompts and replies too."""
    prompt, info = env.reset(seed=seed)
    total, terminated = 0.0, False
    while not terminated:
        reply = ask(prompt)
        print(f"Legal cards: {' '.join(info['legal_cards'])}\n  {reply.strip()!r}")
        prompt, reward, terminated, _, info = env.step(reply)
        total += float(reward)
        if info["problem"]:
            print(f"  {info['problem']}")
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="the name or folder of a chat model for Transformers")
    parser.add_argument("--games", type=glt_env.parse_count, default=2, help="deals to score it on, from every seat")
    parser.add_argument("--suits", type=int, nargs="+", help="a small deck, such as 3 4 5, for shorter games")
    parser.add_argument("--seed", type=int, default=0, help="for the deals and the model's sampling")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a program to ask, in place of --model")
    options = parser.parse_args()
    if options.model and options.command:
        parser.error("give either --model or a command, not both")
    ask: Ask = stand_in
    if options.model:
        ask = chat_model(options.model, options.seed)
    elif options.command:
        ask = program(options.command)

    env = glt_env.text_env(num_hands=1, suits=options.suits, opponent="heuristic")
    print(f"The model's margin: {play(ask, env, options.seed):+g} points\n")

    agent = glt_env.TextAgent(ask, env)
    summary = glt_env.evaluate(agent, against="heuristic", games=options.games, seed=options.seed, **env.options)
    print(agent.counts)
    print(summary)


if __name__ == "__main__":
    main()
