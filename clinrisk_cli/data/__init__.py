"""From users' files to the same few typed tables."""
