"""A game record as one web page that needs no network."""

from .page import replay_html

__all__ = ["replay_html"]
