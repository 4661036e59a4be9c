"""`python -m stes` is the `stes` command."""

from stes.cli.app import main

if __name__ == "__main__":
    main()
