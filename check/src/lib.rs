//! Judges Kubernetes objects offline: is it valid, is it ready.
