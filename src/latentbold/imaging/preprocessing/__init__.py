"""From raw scans to a derivative in fMRIPrep's layout."""
