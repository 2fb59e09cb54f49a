"""Threads, ranks and hardware."""
