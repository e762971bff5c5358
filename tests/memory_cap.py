"""For tests that a refusal comes before any large allocation."""

import contextlib
import sys


@contextlib.contextmanager
def memory_capped():
    """On Linux, asking for 2 GB more raises MemoryError. Other systems don't enforce the cap."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    with open("/proc/self/statm") as usage:
        held = int(usage.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + 2**31, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
