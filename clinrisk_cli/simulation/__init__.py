"""Seeded stand-in data, written as ordinary files."""
