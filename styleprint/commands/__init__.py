"""The `styleprint` command, and what the command programs share."""
