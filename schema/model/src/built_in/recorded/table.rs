//! The form of the recorded files, which the recorder shares.
//!
//! A line is a key and a JSON value, with a tab between. One that does not hold for every release
//! ends in a range of minor numbers: `35..`, `..34` or `35..36`, with both ends included.

/// The keys and values that hold for Kubernetes 1.`minor`.
pub(crate) fn rows(table: &str, minor: u32) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter_map(move |line| {
        let mut columns = line.split('\t');
        let row = (columns.next()?, columns.next()?);
        let holds = columns.next().is_none_or(|range| contains(range, minor));
        holds.then_some(row)
    })
}

fn contains(range: &str, minor: u32) -> bool {
    let (first, last) = range.split_once("..").unwrap_or_default();
    (first.parse().unwrap_or(0)..=last.parse().unwrap_or(u32::MAX)).contains(&minor)
}
