"""From trial-by-trial choices to corrected brain maps."""
