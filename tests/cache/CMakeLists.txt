# The kernel cache.
