"""Waiting for a condition, so that no test depends on the machine's speed."""
import time

DEADLINE_SECONDS = 60


def wait_for(condition, what="the condition", seconds=DEADLINE_SECONDS):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + seconds
    pause = 0.01
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
