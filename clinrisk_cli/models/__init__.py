"""One file a model, all with the interface of `base.Model`."""
