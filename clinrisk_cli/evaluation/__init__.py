"""How good predictions are, and how persistent cost is."""
