"""How a gPPI analysis names its files."""


def seed_model(ppi: str, seed: str) -> str:
    """The name of one seed's model in a gPPI analysis."""
    return f"{ppi}_{seed}"
