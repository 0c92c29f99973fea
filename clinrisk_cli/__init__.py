"""clinrisk: from claims or hospital extracts to a validated, explained patient-risk model."""

__version__ = "0.1.0"
