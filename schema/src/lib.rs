//! Reads manifests as kubectl does, and CRDs and OpenAPI documents into one schema model.
