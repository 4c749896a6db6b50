"""From users' tables to the study's own: named, recoded, ordered and joined."""
