//! Runs each task as soon as its own dependencies have succeeded.

use futures::StreamExt;
use futures::stream::FuturesUnordered;

/// Task `n` waits for `dependencies[n]`, and says whether it succeeded. What depends on a failure never starts.
pub(crate) async fn run<F: Future<Output = bool>>(dependencies: Vec<Vec<usize>>, task: impl Fn(usize) -> F) {
    let mut waiting: Vec<usize> = dependencies.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); waiting.len()];
    for (index, dependencies) in dependencies.into_iter().enumerate() {
        dependencies.into_iter().for_each(|dependency| dependents[dependency].push(index));
    }
    let start = |index| {
        let task = task(index);
        async move { (index, task.await) }
    };
    let mut running = FuturesUnordered::new();
    running.extend((0..waiting.len()).filter(|&index| waiting[index] == 0).map(&start));
    while let Some((index, succeeded)) = running.next().await {
        for &dependent in dependents[index].iter().filter(|_| succeeded) {
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                running.push(start(dependent));
            }
        }
    }
}
