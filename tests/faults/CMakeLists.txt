# Failing every allocation and plugin call, stress tests, and fuzzers.
