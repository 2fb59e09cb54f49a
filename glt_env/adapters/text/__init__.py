"""The games as prompts and replies, for training and scoring language models."""
