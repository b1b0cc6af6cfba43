"""An S3 server on loopback, and ways to count its requests and make them fail."""

import sys
from pathlib import Path

# The server and the proxy are shared with the benchmarks.
sys.path.append(str(Path(__file__).resolve().parents[3] / "bench"))
