"""clinrisk: from claims or hospital extracts to a validated, explained patient-risk model."""
