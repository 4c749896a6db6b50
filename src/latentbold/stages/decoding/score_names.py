"""How the figure, the findings and the methods text name each kind of score."""

SCORE_NAMES = {
    "d_prime": "d′",
    "balanced_accuracy": "balanced accuracy − 0.5",
    "auc": "AUC − 0.5",
    "fisher_z": "Fisher z of r",
}
