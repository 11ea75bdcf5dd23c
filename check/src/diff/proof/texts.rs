//! Decides whether any string matches some patterns, misses others, and has a certain length. It
//! runs their automata side by side, shortest strings first.

use std::collections::{HashMap, HashSet, VecDeque};

use crdsmith_cel::Pattern;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::{Anchored, Input, MatchKind};

use super::budget::Budget;

/// Past this much work a question stays undecided. A transition is one unit of work, and so is each
/// byte by which an automaton grows.
const MAX_WORK: usize = 1_500_000;
/// The work of all questions in a diff: this much, and some more for each claim.
const RESERVE_WORK: usize = 2_000_000;
const WORK_PER_CLAIM: usize = 100_000;
/// Each character that is counted multiplies the states. Asking for fewer only lets more strings
/// through.
const MAX_COUNTED: usize = 320;
const MAX_AUTOMATON_BYTES: usize = 8 << 20;

/// What a string is asked to be.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Wanted {
    /// Each with whether it must match.
    pub(super) patterns: Vec<(String, bool)>,
    pub(super) min_length: usize,
    pub(super) max_length: usize,
}

/// Keeps its answers, since one pattern stands at many paths.
pub(super) struct Texts {
    answers: HashMap<Wanted, bool>,
    work: Budget,
}

impl Default for Texts {
    fn default() -> Self {
        Self {
            answers: HashMap::new(),
            work: Budget::new(RESERVE_WORK, WORK_PER_CLAIM),
        }
    }
}

impl Texts {
    pub(super) fn add_allowance(&mut self) {
        self.work.add_allowance();
    }

    pub(super) fn is_impossible(&mut self, wanted: Wanted) -> bool {
        if let Some(answer) = self.answers.get(&wanted) {
            return *answer;
        }
        let patterns = &wanted.patterns;
        let is_opposed = |(pattern, holds): &(String, bool)| {
            patterns
                .iter()
                .any(|other| other.0 == *pattern && other.1 != *holds)
        };
        if patterns.iter().any(is_opposed) {
            return true;
        }
        let granted = self.work.left().min(MAX_WORK);
        if granted == 0 {
            return false;
        }
        let mut work = Budget::new(granted, 0);
        let found = exists(&wanted, &mut work);
        self.work.spend(granted - work.left());
        let is_impossible = found == Some(false);
        // A question that was cut short may get more work at another path.
        if work.left() > 0 || granted == MAX_WORK {
            self.answers.insert(wanted, is_impossible);
        }
        is_impossible
    }
}

/// A pattern that matches this text as it is.
pub(super) fn literal(text: &str) -> String {
    let escaped = |c: char| format!(r"\x{{{:x}}}", u32::from(c));
    text.chars().map(escaped).collect()
}

struct Automaton {
    dfa: DFA,
    cache: Cache,
    must_match: bool,
}

impl Automaton {
    /// Takes a pattern that is already translated.
    fn new(pattern: &str, must_match: bool, work: &mut Budget) -> Option<Self> {
        // Clearing the cache would make the states that are waiting meaningless.
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(MAX_AUTOMATON_BYTES)
            .minimum_cache_clear_count(Some(0));
        let built = DFA::builder()
            .configure(config)
            .thompson(thompson::Config::new().nfa_size_limit(Some(work.left())))
            .build(&format!(r"(?s:.*)(?:{pattern})(?s:.*)\z"));
        let Ok(dfa) = built else {
            work.spend(work.left());
            return None;
        };
        work.spend(dfa.get_nfa().memory_usage());
        let cache = dfa.create_cache();
        Some(Self {
            dfa,
            cache,
            must_match,
        })
    }
}

/// A pattern that cannot be read is left out, which can only let more strings through.
fn exists(wanted: &Wanted, work: &mut Budget) -> Option<bool> {
    let mut automata = Vec::new();
    for (pattern, must_match) in &wanted.patterns {
        if let Ok(pattern) = Pattern::translate(pattern) {
            automata.push(Automaton::new(&pattern, *must_match, work)?);
        }
    }
    if automata.is_empty() {
        return None;
    }
    // This one keeps the bytes to UTF-8.
    automata.push(Automaton::new("", true, work)?);
    let mut classes = HashSet::new();
    let mut bytes: Vec<u8> = (0..=u8::MAX).collect();
    bytes.retain(|&byte| {
        let each = automata.iter().map(|it| it.dfa.byte_classes().get(byte));
        classes.insert(each.collect::<Vec<_>>())
    });

    let min_length = wanted.min_length.min(MAX_COUNTED);
    let input = Input::new("").anchored(Anchored::Yes);
    let starts = automata
        .iter_mut()
        .map(|it| it.dfa.start_state_forward(&mut it.cache, &input).ok());
    let mut pending = VecDeque::from([(starts.collect::<Option<Vec<_>>>()?, 0)]);
    let mut seen = HashSet::new();
    let mut paid_bytes = 0;
    while let Some((states, length)) = pending.pop_front() {
        if length > wanted.max_length || !seen.insert((states.clone(), min_length.min(length))) {
            continue;
        }
        let size: usize = automata.iter().map(|it| it.cache.memory_usage()).sum();
        let transitions = bytes.len() * automata.len();
        if !work.spend(transitions + size.saturating_sub(paid_bytes)) {
            return None;
        }
        paid_bytes = size;
        let mut is_wanted = length >= min_length;
        for (it, &state) in automata.iter_mut().zip(&states) {
            let end = it.dfa.next_eoi_state(&mut it.cache, state).ok()?;
            is_wanted &= end.is_match() == it.must_match;
        }
        if is_wanted {
            return Some(true);
        }
        let mut successors = HashSet::new();
        'bytes: for &byte in &bytes {
            let mut next = Vec::with_capacity(states.len());
            for (it, &state) in automata.iter_mut().zip(&states) {
                let state = it.dfa.next_state(&mut it.cache, state, byte).ok()?;
                if state.is_dead() && it.must_match {
                    continue 'bytes;
                }
                next.push(state);
            }
            let continues_a_character = byte & 0xc0 == 0x80;
            match successors.insert(next.clone()) {
                true if continues_a_character => pending.push_front((next, length)),
                true => pending.push_back((next, length + 1)),
                false => {}
            }
        }
    }
    Some(false)
}
