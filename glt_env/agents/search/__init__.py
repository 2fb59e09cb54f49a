"""Agents that search the worlds which fit an observation."""
