//! The history of one manifest.

use fastrand::Rng;
use serde_json::Value;

use crate::charts::{CHARTS, Store};

const STEPS: usize = 8;

/// How an object was deployed before crdsmith adopts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Apply,
    ServerSideApply,
    Create,
}

pub(crate) const ORIGINS: [Origin; 3] = [Origin::Apply, Origin::ServerSideApply, Origin::Create];

pub(crate) struct Sequence {
    /// The name of the object, and of its instance.
    pub(crate) name: String,
    pub(crate) manifests: Vec<Value>,
    pub(crate) edits: usize,
    pub(crate) origin: Origin,
    /// The first manifest that crdsmith applies to the adopted twin.
    pub(crate) adoption: usize,
}

impl Sequence {
    pub(crate) fn new(
        name: String,
        mut manifests: Vec<Value>,
        origin: Origin,
        adoption: usize,
    ) -> Self {
        for manifest in &mut manifests {
            manifest["metadata"]["name"] = name.as_str().into();
        }
        Self {
            name,
            edits: manifests.len() - 1,
            manifests,
            origin,
            adoption,
        }
    }

    pub(crate) fn from_seed(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (round, position) = (seed as usize / CHARTS.len(), seed as usize % CHARTS.len());
        let chart = &CHARTS[position];
        let adoption = rng.usize(1..STEPS);
        let mut store = Store::new(rng.fork());
        let mut manifest = chart.render(&mut store);
        let mut manifests = vec![manifest.clone()];
        let mut edits = 0;
        for step in 1..STEPS {
            // People often adopt with the very manifest that kubectl had.
            let count = if step == adoption && rng.bool() {
                0
            } else {
                rng.usize(1..=4)
            };
            for _ in 0..count {
                let before = manifest.clone();
                while manifest == before {
                    store.edit(&mut rng);
                    manifest = chart.render(&mut store);
                }
            }
            let has_mistake = rng.usize(..12) == 0;
            manifests.push(if has_mistake {
                chart.with_mistake(manifest.clone())
            } else {
                manifest.clone()
            });
            edits += count + usize::from(has_mistake);
        }
        let origin = ORIGINS[(round + position) % ORIGINS.len()];
        Self {
            edits,
            ..Self::new(format!("seed-{seed}"), manifests, origin, adoption)
        }
    }
}
