"""The columns of a participant's decoding tables. They stand apart so that naming them imports no library."""

TRIAL_COLUMNS = ["run", "event", "onset", "duration", "level", "truth", "decoded"]
SCORE_COLUMNS = ["subject", "level", "region", "voxels", "trials", "folds", "score", "left_out", "trials_left_out"]
