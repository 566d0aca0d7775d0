"""Files on any store, and publishing results whole or not at all."""
