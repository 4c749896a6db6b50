"""Data for the plain Stan program in this folder."""

import numpy as np


def _padded(trials, columns):
    groups = [rows for _, rows in trials.dropna(subset="choice").groupby("subject", sort=False)]
    longest = max(map(len, groups))
    data = {"N": trials["subject"].nunique(), "T": longest, "n_trials": [len(rows) for rows in groups]}
    for name, values in columns.items():
        data[name] = np.array([np.resize(np.asarray(values(rows), int), longest) for rows in groups])
    return data


def punishment_data(trials):
    columns = {
        "dictator": lambda rows: rows["dictator"],
        "recipient": lambda rows: rows["recipient"],
        "context": lambda rows: 1 + (rows["context"] == "identified"),
        "choice": lambda rows: 1 + rows["choice"] // 2,
    }
    return _padded(trials, columns)
