"""Benchmarks. They are commands, not tests: see docs/performance.md."""
