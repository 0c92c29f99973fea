"""One thin file a command. Hydra's config goes no further than these and the pipeline."""
