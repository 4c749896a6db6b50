"""Reading users' tables as they really save them."""
