"""`exploit`: every measure of how much a best response gains against an agent, in one report."""
