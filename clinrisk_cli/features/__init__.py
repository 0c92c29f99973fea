"""From examples to the numbers that a model sees."""
