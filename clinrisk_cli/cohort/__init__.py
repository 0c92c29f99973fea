"""Who is studied and when: examples, targets and splits."""
