"""The size of a history that has outlived its builds."""
from bench.measuring import Row
from harness.simulated_deploys import simulate

DEPLOYS = 1000
SITES = 10_000
MEGABYTE = 1e6


def measure(lab):
    simulate(lab.db, DEPLOYS, SITES)
    size = lab.db.stat().st_size / MEGABYTE
    yield Row(f"History of {DEPLOYS:,} deploys of {SITES:,} call sites", "At most 20 MB",
              f"{size:.1f} MB for the whole file", size <= 20)
