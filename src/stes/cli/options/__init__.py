"""The options of the commands, in groups that turn what was typed into arguments."""
