//! Decides whether any string matches some patterns, misses others, and has a certain length. It
//! runs their automata side by side, shortest strings first.

use std::collections::{HashMap, HashSet, VecDeque};

use crdsmith_cel::Pattern;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::{Anchored, Input, MatchKind};

/// Past this many states a question stays undecided.
const MAX_STATES: usize = 30_000;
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
#[derive(Default)]
pub(super) struct Texts(HashMap<Wanted, bool>);

impl Texts {
    pub(super) fn is_impossible(&mut self, wanted: Wanted) -> bool {
        *self.0.entry(wanted).or_insert_with_key(|wanted| {
            let patterns = &wanted.patterns;
            let is_opposed = |(pattern, holds): &(String, bool)| {
                patterns
                    .iter()
                    .any(|other| other.0 == *pattern && other.1 != *holds)
            };
            patterns.iter().any(is_opposed) || exists(wanted) == Some(false)
        })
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
    fn new(pattern: &str, must_match: bool) -> Option<Self> {
        let pattern = Pattern::translate(pattern).ok()?;
        // Clearing the cache would make the states that are waiting meaningless.
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(MAX_AUTOMATON_BYTES)
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config)
            .thompson(thompson::Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES)))
            .build(&format!(r"(?s:.*)(?:{pattern})(?s:.*)\z"))
            .ok()?;
        let cache = dfa.create_cache();
        Some(Self {
            dfa,
            cache,
            must_match,
        })
    }
}

/// A pattern that cannot be read is left out, which can only let more strings through.
fn exists(wanted: &Wanted) -> Option<bool> {
    let patterns = wanted.patterns.iter();
    let readable = patterns.filter_map(|(pattern, holds)| Automaton::new(pattern, *holds));
    let mut automata: Vec<Automaton> = readable.collect();
    if automata.is_empty() {
        return None;
    }
    // This one keeps the bytes to UTF-8.
    automata.push(Automaton::new("", true)?);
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
    while let Some((states, length)) = pending.pop_front() {
        if length > wanted.max_length || !seen.insert((states.clone(), min_length.min(length))) {
            continue;
        }
        if seen.len() > MAX_STATES {
            return None;
        }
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
