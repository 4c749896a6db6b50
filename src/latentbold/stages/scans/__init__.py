"""Where a study's scans come from, and the regions that its analyses share."""
