"""`exploit`: every measure of how much a best response gains against an agent, in one report."""

from .measures import exploit
from .report import Exploitability

__all__ = ["Exploitability", "exploit"]
