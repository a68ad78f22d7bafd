"""What every other package stands on: errors and checks, options, the registry, and compiling."""
