//! Finds the patterns on which a backtracking matcher can take exponential time.
//!
//! Go matches `^([a-z]+-?)*$` in linear time. JavaScript tries each way to divide a text among the
//! loops, so one mistyped name would hang the editor. That takes a loop which two different paths
//! can go round on the same text.

use std::collections::HashSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

/// The work grows with the square of a loop's states, and a larger loop is assumed to explode.
const MOST_STATES: usize = 400;
const MOST_STEPS: usize = 1_000_000;
/// Up to this many repeats are written out, and more are taken for a loop.
const MOST_COPIES: u32 = 8;

pub(super) fn may_explode(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Repetition(repeated) if is_loop(repeated) => {
            let mut automaton = Automaton::default();
            automaton.add(tree).is_none() || automaton.is_ambiguous()
        }
        other => other.subs().iter().any(may_explode),
    }
}

fn is_loop(repeated: &Repetition) -> bool {
    repeated.max.is_none_or(|most| most > MOST_COPIES)
}

/// Glushkov's automaton, which has a state for each character or class of the pattern.
#[derive(Default)]
struct Automaton {
    classes: Vec<ClassUnicode>,
    /// A state is listed twice if the pattern leads there in two ways.
    successors: Vec<Vec<usize>>,
}

/// The states in which a part of the pattern can start and end.
#[derive(Default)]
struct Fragment {
    first: Vec<usize>,
    last: Vec<usize>,
    needs_text: bool,
}

impl Automaton {
    /// `None` if it grows too large.
    fn add(&mut self, tree: &Hir) -> Option<Fragment> {
        let mut whole = Fragment::default();
        match tree.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(bytes) => {
                for c in str::from_utf8(&bytes.0).ok()?.chars() {
                    let next = self.state(ClassUnicode::new([ClassUnicodeRange::new(c, c)]))?;
                    self.append(&mut whole, next);
                }
            }
            HirKind::Class(Class::Unicode(class)) => whole = self.state(class.clone())?,
            HirKind::Class(Class::Bytes(class)) => whole = self.state(class.to_unicode_class()?)?,
            HirKind::Capture(_) | HirKind::Concat(_) => {
                for part in tree.kind().subs() {
                    let next = self.add(part)?;
                    self.append(&mut whole, next);
                }
            }
            HirKind::Alternation(parts) => {
                whole.needs_text = true;
                for part in parts {
                    let choice = self.add(part)?;
                    whole.first.extend(choice.first);
                    whole.last.extend(choice.last);
                    whole.needs_text &= choice.needs_text;
                }
            }
            HirKind::Repetition(repeated) if is_loop(repeated) => {
                whole = self.add(&repeated.sub)?;
                self.link(&whole.last, &whole.first);
                whole.needs_text &= repeated.min > 0;
            }
            // `a{1,3}` is `a(a(a)?)?`, built from the inside.
            HirKind::Repetition(repeated) => {
                for index in (0..repeated.max?).rev() {
                    let mut copy = self.add(&repeated.sub)?;
                    self.append(&mut copy, whole);
                    copy.needs_text &= index < repeated.min;
                    whole = copy;
                }
            }
        }
        Some(whole)
    }

    fn state(&mut self, class: ClassUnicode) -> Option<Fragment> {
        let state = self.classes.len();
        self.classes.push(class);
        self.successors.push(Vec::new());
        (state < MOST_STATES).then(|| Fragment {
            first: vec![state],
            last: vec![state],
            needs_text: true,
        })
    }

    fn link(&mut self, from: &[usize], to: &[usize]) {
        for &state in from {
            self.successors[state].extend(to);
        }
    }

    fn append(&mut self, whole: &mut Fragment, next: Fragment) {
        self.link(&whole.last, &next.first);
        if !whole.needs_text {
            whole.first.extend(next.first);
        }
        if next.needs_text {
            whole.last.clear();
        }
        whole.last.extend(next.last);
        whole.needs_text |= next.needs_text;
    }

    /// Follows two paths on the same text, and tells whether they can part and meet again. All
    /// states are in one loop.
    fn is_ambiguous(&self) -> bool {
        let has_repeat = |states: &Vec<usize>| {
            HashSet::<_>::from_iter(states.iter().copied()).len() < states.len()
        };
        if self.successors.iter().any(has_repeat) {
            return true;
        }
        let mut pairs = DiGraphMap::<(usize, usize), ()>::new();
        let mut pending = Vec::from_iter((0..self.classes.len()).map(|state| (state, state)));
        let mut steps = 0;
        while let Some(pair) = pending.pop() {
            for &left in &self.successors[pair.0] {
                for &right in &self.successors[pair.1] {
                    steps += 1;
                    if steps > MOST_STEPS {
                        return true;
                    }
                    if !self.share_a_character(left, right) {
                        continue;
                    }
                    if left != right && !pairs.contains_node((left, right)) {
                        pending.push((left, right));
                    }
                    pairs.add_edge(pair, (left, right), ());
                }
            }
        }
        kosaraju_scc(&pairs).iter().any(|cycle| {
            let together = cycle.iter().filter(|(left, right)| left == right).count();
            0 < together && together < cycle.len()
        })
    }

    fn share_a_character(&self, left: usize, right: usize) -> bool {
        let mut shared = self.classes[left].clone();
        shared.intersect(&self.classes[right]);
        !shared.ranges().is_empty()
    }
}
