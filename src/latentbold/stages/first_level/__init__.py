"""Each participant's GLMs."""
