"""fMRI analysis, from BIDS runs to corrected cluster tables."""
