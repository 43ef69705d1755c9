"""libFuzzer targets for every parser; `make fuzz` runs them."""
