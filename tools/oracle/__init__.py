"""The methods on unmodified transformers: the numerical reference, and the speed peer."""
