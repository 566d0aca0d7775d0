"""The features that methods learn from, in named sets."""
