"""From raw BIDS scans to a derivative in fMRIPrep's layout."""
