//! Pins, caches and fetches the CRDs that a crdsmith project names in `sources.yaml`.
