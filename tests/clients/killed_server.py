"""The ctypes client, killed before it can destroy its communicator. It needs LAMPREY_STATS_FILE."""

import json
import os
import signal
import time
from pathlib import Path

import ctypes_all_reduce

make_calls = ctypes_all_reduce.check_calls


def serve_until_killed(*arguments):
    make_calls(*arguments)
    files = Path(os.environ["LAMPREY_STATS_FILE"]).parent
    # Every look must find whole files.
    while [json.loads(file.read_text())["fast"] for file in files.glob("*.json")] != [6, 6]:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGKILL)


ctypes_all_reduce.check_calls = serve_until_killed
ctypes_all_reduce.main()
