"""A bound model's trials and priors, as the rectangular arrays that the peers' vectorised models read."""

from dataclasses import asdict

import numpy as np

from latentbold.models.spec.bound_model import BoundModel

Arrays = dict[str, np.ndarray]


def learning_data(bound_model: BoundModel) -> Arrays:
    """Rescorla-Wagner with two options, by trial, block and participant. A missed trial chooses neither."""
    trials = bound_model.trials
    first_sequence = trials.sequence[np.unique(trials.subject, return_index=True)[1]]
    block = trials.sequence - first_sequence[trials.subject]
    places = trials.position, block, trials.subject

    def on_grid(values: np.ndarray) -> np.ndarray:
        grid = np.zeros([place.max() + 1 for place in places])
        grid[places] = np.nan_to_num(values)
        return grid

    return _priors(bound_model) | {
        "initial": np.array(bound_model.parameters.fixed["initial"]),
        "chose_first": on_grid(trials.choice == 0),
        "chose_second": on_grid(trials.choice == 1),
        "outcome": on_grid(trials.columns[:, bound_model.card.columns.index("outcome")]),
    }


def punishment_data(bound_model: BoundModel) -> Arrays:
    """M5, with choices counted by option, distinct offer, context and participant."""
    trials, card, parameters = bound_model.trials[bound_model.trials.answered], bound_model.card, bound_model.parameters
    offers, offer_of = np.unique(trials.columns, axis=0, return_inverse=True)
    offer = dict(zip(card.columns, offers.T, strict=True))
    eta_slots = parameters.slots_of["eta"]
    context = trials.index[:, list(card.parameters).index("eta")] // parameters.n_units - eta_slots[0]
    paid = trials.amounts[0][:, None]
    counts = np.zeros((len(paid), len(offers), len(eta_slots), parameters.n_units))
    np.add.at(counts, (trials.choice, offer_of, context, trials.subject), 1)
    kept = offer["endowment"] - paid
    gap = offer["dictator"] - offer["impact"] * paid - offer["recipient"]
    return _priors(bound_model) | {"counts": counts, "kept": kept[..., None, None], "gap": gap[..., None, None]}


def _priors(bound_model: BoundModel) -> Arrays:
    low, width = bound_model.parameters.bounds
    sizes = {"low": low, "width": width, "participants": bound_model.parameters.n_units}
    return {name: np.array(value) for name, value in (sizes | asdict(bound_model.prior)).items()}
