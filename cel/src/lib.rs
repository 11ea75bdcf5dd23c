//! An evaluator for Kubernetes' dialect of CEL.
