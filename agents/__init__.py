"""Networks, training and run folders: the only part of plygym that imports torch."""

import os

# By default torch's threads spin for milliseconds at each wait, on the core that the thread which
# they wait for needs. Beside other work that all but stops a training. A spin this short costs a
# lone training nothing. OpenMP reads these when torch is first imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # GNU's, on Linux
    os.environ.setdefault("KMP_BLOCKTIME", "0")  # Intel's and LLVM's
