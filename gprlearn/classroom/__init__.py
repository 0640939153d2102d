"""Problem sets for a class."""
