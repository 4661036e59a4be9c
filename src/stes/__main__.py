"""`python -m stes` is the `stes` command."""

from stes.cli.app import script

if __name__ == "__main__":
    script()
