"""The subcommands of `targman`, one module per topic. Each parses, calls the library and prints."""
