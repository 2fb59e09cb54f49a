# `make examples` runs every example. `make example-NAME` runs examples/NAME.py, with the flags in FLAGS_NAME.
# The Makefile that includes this file builds .venv.

MAIN_EXAMPLES := search_bot openspiel_ismcts maskable_ppo own_network language_model playtest
# RLlib pins its own Gymnasium and TorchRL follows torch closely, so each gets a virtual environment to itself.
PEERS := torchrl rllib
REQUIREMENT_torchrl := torchrl==0.15.0
REQUIREMENT_rllib := ray[rllib]==2.61.0
FLAGS_playtest := --quick

EXAMPLE_TARGETS := $(MAIN_EXAMPLES:%=example-%) $(PEERS:%=example-%_ppo)
.PHONY: examples $(EXAMPLE_TARGETS)

examples: $(EXAMPLE_TARGETS)

$(MAIN_EXAMPLES:%=example-%): example-%: .venv/installed-dev
	$(PYTHON) examples/$*.py $(FLAGS_$*)

$(PEERS:%=example-%_ppo): example-%_ppo: .venv-%/installed
	.venv-$*/bin/python examples/$*_ppo.py $(FLAGS_$*_ppo)

$(PEERS:%=.venv-%/installed): .venv-%/installed: pyproject.toml constraints.txt examples/examples.mk | $(INSTALLED)
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet --constraint constraints.txt --editable . "$(REQUIREMENT_$*)"
	touch $@
