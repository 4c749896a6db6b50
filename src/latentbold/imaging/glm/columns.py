"""The columns of the first level's tables. They stand apart so that naming them imports no library."""

RUN_COLUMNS = [
    *("subject", "run", "volumes", "tr", "sampled_at", "confounds", "mean_fd", "max_fd"),
    *("max_translation", "max_rotation", "unsteady", "brain_mask", "unit", "left_out", "note"),
]
EVENT_COLUMNS = ["subject", "glm", "run", "event", "events", "missed", "left_out", "note"]
REGRESSOR_COLUMNS = ["subject", "glm", "run", "regressor", "events", "vif"]
CONTRAST_COLUMNS = ["subject", "glm", "contrast", "runs", "left_out", "df", "fwhm_mm", "voxels", "mask_loss"]
