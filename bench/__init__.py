"""Times tracelathe beside the tools that it replaces. Run it with `make bench`."""
