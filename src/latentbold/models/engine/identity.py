"""The name of a compiled program. It changes with what the models say, and not with comments or with where they lie."""

import hashlib
from dataclasses import asdict

from latentbold.models.engine.program import family_cards, program_source
from latentbold.models.spec.card import COMMENT, Card


def _without_layout(code: str) -> str:
    return " ".join(COMMENT.sub("", code).split())


def program_name(card: Card) -> str:
    """A job that takes this program as an input thereby depends on all that the model's file means."""
    headers = [asdict(own) | {"files": None, "functions": None} for own in family_cards(card)]
    meaning = ascii([_without_layout(program_source(card)), headers])
    return f"{card.family}-{hashlib.sha256(meaning.encode()).hexdigest()[:12]}"
