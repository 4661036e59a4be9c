"""Runs the program in its arguments, and prints its seconds and its peak bytes.

A program inherits the peak memory of whatever starts it, so a small process has to.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    began = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(seconds, peak if sys.platform == "darwin" else 1024 * peak)
    sys.exit(status)
