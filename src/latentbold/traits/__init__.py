"""Links between model parameters, traits and behaviour, across participants."""
