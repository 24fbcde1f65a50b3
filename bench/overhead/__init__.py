"""The costs around a step: of a call, a compile and a load."""
