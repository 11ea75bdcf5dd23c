//! A user's own idea of when one object is ready.

use std::fmt;
use std::sync::Arc;

use crdsmith_check::{Evaluator, State, Verdict};
use crdsmith_runtime_core::Expr;
use crdsmith_runtime_core::tree::Tree;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Check;

/// What [`Node::ready_when`](crate::Node::ready_when) takes: an [`Evaluator`], an expression that
/// reads only that node, or a closure.
#[derive(Clone)]
pub struct ReadyCheck(pub(crate) Check);

impl ReadyCheck {
    /// Ready when `test` passes on the live object, read as a `K`. Only this process can run it: it
    /// cannot be exported to kro, and other processes judge the object by its kind's evaluator.
    pub fn from_fn<K: DeserializeOwned>(test: impl Fn(&K) -> bool + Send + Sync + 'static) -> Self {
        Self::from_verdict_fn(move |object| {
            if test(object) {
                return Verdict::new(
                    State::Ready,
                    "CheckPassed",
                    "the program's own check passes",
                );
            }
            let message = "the program's own check does not pass yet";
            Verdict::new(State::Progressing, "CheckPending", message)
        })
    }

    /// As [`from_fn`](Self::from_fn), for a closure that can also give a reason, or say that the
    /// object has failed.
    pub fn from_verdict_fn<K: DeserializeOwned>(
        judge: impl Fn(&K) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let closure = move |json: &Value| match serde_path_to_error::deserialize(json) {
            Ok(object) => judge(&object),
            Err(error) => {
                let message = format!("{} does not fit the check's type", error.path());
                Verdict::new(State::Progressing, "Unreadable", message)
            }
        };
        Self(Check::Closure(Arc::new(closure)))
    }
}

impl From<Evaluator> for ReadyCheck {
    fn from(evaluator: Evaluator) -> Self {
        Self(Check::Evaluator(evaluator))
    }
}

impl From<Expr<bool>> for ReadyCheck {
    fn from(condition: Expr<bool>) -> Self {
        Self(Check::Expression(Tree::behind(&condition).clone()))
    }
}

impl fmt::Debug for ReadyCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadyCheck").finish_non_exhaustive()
    }
}
