# `make examples` runs every example. `make example-NAME` runs examples/NAME.py, with the flags in ARGS.
# The Makefile that includes this file builds .venv.

# RLlib pins its own Gymnasium and TorchRL follows torch closely, so each gets a virtual environment to itself.
PEERS := torchrl rllib
REQUIREMENT_torchrl := torchrl==0.15.0
REQUIREMENT_rllib := ray[rllib]==2.61.0
MAIN_EXAMPLES := $(filter-out $(PEERS:%=%_ppo),$(basename $(notdir $(wildcard examples/*.py))))
FLAGS_playtest := --quick

EXAMPLE_TARGETS := $(MAIN_EXAMPLES:%=example-%) $(PEERS:%=example-%_ppo)
.PHONY: examples $(EXAMPLE_TARGETS)

examples: $(EXAMPLE_TARGETS)

$(MAIN_EXAMPLES:%=example-%): example-%: .venv/installed-dev
	$(PYTHON) examples/$*.py $(FLAGS_$*) $(ARGS)

$(PEERS:%=example-%_ppo): example-%_ppo: .venv-%/installed
	.venv-$*/bin/python examples/$*_ppo.py $(FLAGS_$*_ppo) $(ARGS)

$(PEERS:%=.venv-%/installed): .venv-%/installed: $(INSTALL_INPUTS) examples/examples.mk
	@$(INSTALL) --venv .venv-$* "$(REQUIREMENT_$*)"
	@touch $@
