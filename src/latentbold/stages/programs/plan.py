"""The jobs that compile Stan programs, for whichever stage uses one."""

from functools import cached_property
from pathlib import Path

from latentbold.core import toolchain
from latentbold.core.reruns.aliases import literal
from latentbold.core.reruns.recipe import PROGRAMS
from latentbold.models.engine.identity import program_name
from latentbold.models.engine.program import check_syntax, family_cards
from latentbold.models.spec.card import BUILT_IN, Card
from latentbold.stages.config import StudyConfig
from latentbold.stages.plans import JobSettings, Plan


class UsesPrograms:
    """A plan whose jobs run Stan."""

    def cards(self) -> list[Card]:
        """The model files that they run."""
        raise NotImplementedError


def program_path(results: Path, card: Card) -> Path:
    """The compiled program that runs this model."""
    return results / PROGRAMS / program_name(card)


class ProgramsPlan(Plan[StudyConfig]):
    @cached_property
    def cards(self) -> dict[str, Card]:
        """One model of each program, by the program's name."""
        return {program_name(card): card for plan in self.plans.each(UsesPrograms) for card in plan.cards()}

    def check(self) -> None:
        for card in self.cards.values():
            check_syntax(card)

    def fetch(self) -> None:
        if self.cards and not self.plans.uses_conda:
            toolchain.cmdstan()

    def model_files(self, name: str) -> list[Path]:
        """The user's own. The program's name stands for ours."""
        return [literal(file) for file in self.cards[name].files if file.parent != BUILT_IN]

    def compile_settings(self, name: str) -> JobSettings:
        model = family_cards(self.cards[name])[0].reference
        # A program runs only beside the CmdStan that it was linked with.
        linked_with = toolchain.place_key(self.plans.uses_conda)
        return self.settings("compile_program", model=model, linked_with=linked_with, seed=0)
