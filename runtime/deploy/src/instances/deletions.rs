//! What became of several instances.

use crate::util::some_of;
use crate::{Deletion, Error, ErrorKind};

/// What [`Instances::delete_all`](super::Instances::delete_all) achieved.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "instances may remain: call `into_result` or `is_complete`"]
pub struct Deletions {
    /// Each instance's name, with its result.
    pub instances: Vec<(String, Result<Deletion, Error>)>,
}

impl Deletions {
    /// Whether each deletion is [complete](Deletion::is_complete).
    pub fn is_complete(&self) -> bool {
        self.instances
            .iter()
            .all(|(_, result)| result.as_ref().is_ok_and(Deletion::is_complete))
    }

    /// An error that lists the instances that remain, unless there are none.
    pub fn into_result(self) -> Result<(), Error> {
        let mut failures = Vec::new();
        for (name, result) in self.instances {
            if let Err(error) = result.and_then(Deletion::into_result) {
                failures.push(format!("{name}: {error}"));
            }
        }
        if failures.is_empty() {
            return Ok(());
        }
        let message = format!("instances remain:{}", some_of(failures));
        Err(Error::new(ErrorKind::Blocked, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_fails_the_whole() {
        let mut all = Deletions {
            instances: vec![("one".into(), Ok(Deletion::default()))],
        };
        assert!(all.is_complete());
        all.instances.push((
            "two".into(),
            Err(Error::new(ErrorKind::Locked, "it is locked")),
        ));
        assert_eq!(
            all.into_result().unwrap_err().to_string(),
            "instances remain:\n  two: it is locked"
        );
    }
}
