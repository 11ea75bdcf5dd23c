//! Time and memory, for benchmarks.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::{Outcome, Result};

/// What a command cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// From start to end.
    pub wall: Duration,
    /// User and system time, with that of the descendants that it waited for.
    pub cpu: Duration,
    /// The largest resident size of any one of those processes, in bytes. Linux starts a child's
    /// count at its parent's present size, so hold little in memory while measuring.
    pub peak_rss: u64,
}

/// Runs a command to its end, with its output captured in files.
pub fn measure(command: &mut Command) -> (Usage, Outcome) {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command
        .stdout(stdout.try_clone().unwrap())
        .stderr(stderr.try_clone().unwrap());
    // Linux would otherwise charge the child with the most that this process has ever held.
    let _ = fs::write("/proc/self/clear_refs", "5");

    let start = Instant::now();
    let child = command
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let ended = child.wait4().unwrap();
    let usage = Usage {
        wall: start.elapsed(),
        cpu: ended.rusage.utime + ended.rusage.stime,
        peak_rss: ended.rusage.maxrss,
    };
    (
        usage,
        Output {
            status: ended.status,
            stdout: read_back(stdout),
            stderr: read_back(stderr),
        }
        .into(),
    )
}

fn read_back(mut file: File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .unwrap();
    bytes
}

pub(crate) fn cpu_time_of(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(')').ok_or("a stat file without a name")?;
    // utime and stime, in hundredths of a second: see proc_pid_stat(5).
    let ticks = after_name
        .split_whitespace()
        .skip(11)
        .take(2)
        .map(str::parse::<u64>);
    Ok(Duration::from_millis(
        10 * ticks.sum::<std::result::Result<u64, _>>()?,
    ))
}

/// Runs the sides in turn, `rounds` times over, and gives each one's median. A change in the
/// machine's load then meets all of them, and each round starts with another side, so that none
/// always finds the caches warm.
pub fn medians<T: Median, const N: usize>(
    rounds: usize,
    sides: [&mut dyn FnMut() -> T; N],
) -> [T; N] {
    let mut samples = [(); N].map(|()| Vec::new());
    for round in 0..rounds {
        for side in (0..N).map(|turn| (round + turn) % N) {
            samples[side].push(sides[side]());
        }
    }
    samples.map(T::median)
}

/// A measurement that has a median.
pub trait Median: Sized {
    /// The middle sample, or the higher of the two in the middle. There must be at least one.
    fn median(samples: Vec<Self>) -> Self;
}

impl Median for Duration {
    fn median(samples: Vec<Self>) -> Self {
        middle(samples)
    }
}

/// Each figure has its own median.
impl Median for Usage {
    fn median(samples: Vec<Self>) -> Self {
        Self {
            wall: middle(samples.iter().map(|usage| usage.wall)),
            cpu: middle(samples.iter().map(|usage| usage.cpu)),
            peak_rss: middle(samples.iter().map(|usage| usage.peak_rss)),
        }
    }
}

fn middle<T: Ord>(samples: impl IntoIterator<Item = T>) -> T {
    let mut samples = Vec::from_iter(samples);
    samples.sort();
    samples.swap_remove(samples.len() / 2)
}
