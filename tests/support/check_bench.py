"""usage: check_bench.py JSON SVG RANKS...

Checks the shape of the benchmark's files, not its times.
"""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

trials = json.loads(Path(sys.argv[1]).read_text())["trials"]
assert [trial["ranks"] for trial in trials] == [int(ranks) for ranks in sys.argv[3:]]
for trial in trials:
    assert trial["rows"][0]["algorithm"] == "lamport-one-shot"
    for row in trial["rows"]:
        for name in ("stock_nccl", "lamprey", "empty_kernel"):
            assert 0 < row[name]["median_us"] <= row[name]["p99_us"], row
            assert ("host_us" in row[name]) == (row["mode"] == "eager"), row
        assert (row["direct"] is None) == (row["algorithm"] == "delegated"), row
        assert (row["zero_copy"] is None) == (row["direct"] is None or trial["link"] == "pcie"), row

plot = ElementTree.parse(sys.argv[2]).getroot()
lines = sum(3 + (trial["rows"][0]["best_nccl"] is not None) for trial in trials)
assert len(plot.findall(".//{*}polyline")) == lines
assert trials[0]["gpu"] in "".join(plot.itertext())
