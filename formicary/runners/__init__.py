"""The run loop, its transports and its files, and the tools that read them."""
