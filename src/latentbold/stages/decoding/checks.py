"""What can be checked of the decoding analyses before any job starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, unknown
from latentbold.core.tables.columns import fold
from latentbold.imaging.glm.participant import Participant
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.patterns.single_trials import NO_FOLDS, event_of, fold_sets_in, trial_table
from latentbold.imaging.runs.timing import Condition
from latentbold.stages.decoding.config import Imaging
from latentbold.stages.first_level.checks import FurtherChecks, most_columns


def _decoded_trials(participant: Participant, name: str, decoding: Decoding) -> pd.DataFrame:
    """A participant's trials, once it is known that their scans can carry a beta for each."""
    runs, glm = participant.conditions[name], participant.glms[name]
    trials = trial_table(decoding, runs)
    singles = [sum(len(x.onsets) for x in own if event_of(x) in decoding.events) for own in runs]
    columns = (count + most_columns(own, glm) for count, own in zip(singles, runs, strict=True))
    if decoding.betas == "lsa" and not participant.surely_fits(columns):
        from latentbold.imaging.patterns.betas import trial_columns

        try:
            trial_columns(participant, name, decoding, trials)
        except InputError as error:
            raise InputError(f"imaging.decoding.{name}: {error} With this many trials, set `betas: lss`.") from None
    return trials


@dataclass(frozen=True)
class DecodingChecks(FurtherChecks):
    imaging: Imaging

    def models(self) -> dict[str, Glm]:
        return {name: self.imaging.trial_model(name) for name in self.imaging.decoding}

    def check_participants(self, participants: Sequence[Participant]) -> None:
        for name, decoding in self.imaging.decoding.items():
            self._require_decodable(name, [_decoded_trials(own, name, decoding) for own in participants])

    def check_simulated(self, conditions: Mapping[str, list[list[Condition]]]) -> None:
        for name, decoding in self.imaging.decoding.items():
            self._require_decodable(name, [trial_table(decoding, conditions[name])])

    def _require_decodable(self, name: str, everyone: list[pd.DataFrame]) -> None:
        """Someone must be decodable at each level. `everyone` holds each participant's trials."""
        if any("." in x for text in self.imaging.expressions_behind(name) for x in expressions.names(text)):
            return  # a model's column has only stand-ins so far
        where, decoding, trials = f"imaging.decoding.{name}", self.imaging.decoding[name], pd.concat(everyone)
        if trials.empty:
            raise InputError(f"{where}: every trial lacks its level or a value of '{decoding.decoded}'.")
        for level in decoding.parts:
            if fold(level) not in set(trials["level"]):
                raise unknown("level", level, sorted(set(trials["level"])), f"{where}.levels")
            if not any(fold_sets_in(decoding, own, level)[1] for own in everyone):
                raise InputError(
                    f"{where}: nobody's '{decoding.decoded}' can be decoded in {level} trials: {NO_FOLDS}."
                )
