# Age and nothing else: what a model of chronic risk has to beat.
set: age_only
