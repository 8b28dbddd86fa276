"""Loading another model into a reloadable core."""
