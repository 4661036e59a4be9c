"""The steps of the longer commands. They import much, so a command imports them as it runs."""
