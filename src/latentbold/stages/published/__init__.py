"""This study's values beside a paper's."""
