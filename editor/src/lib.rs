//! Describes Kubernetes kinds to those who write manifests.
//!
//! [`JsonSchemas`] are for an editor, as `crdsmith schema` writes them. A [`Topic`] is a kind or a
//! field, as `crdsmith explain` finds and describes it.
//!
//! ```
//! use crdsmith_editor::Topic;
//! use crdsmith_schema::KubernetesVersion;
//!
//! let release = KubernetesVersion::default();
//! let topic = Topic::find("deploy.spec.replicas", None, release.kinds())?;
//! assert_eq!(topic.explain(release, false)?.default, Some(1.into()));
//! # Ok::<(), crdsmith_schema::Error>(())
//! ```

mod explain;
mod json_schema;
mod served;

pub use explain::{Explanation, Rule, Topic};
pub use json_schema::JsonSchemas;
