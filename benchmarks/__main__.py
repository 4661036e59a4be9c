"""Run the benchmarks whose names contain any argument, or all, and print one Markdown table.

One that fails gets a row that says so, and the exit status is then 1.
"""

import sys

from benchmarks.runner import main

main(sys.argv[1:])
