//! Spreads work over the cores, without the interpreter's lock.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// 0 is one for each core.
static THREADS: AtomicUsize = AtomicUsize::new(0);

#[pyfunction]
pub fn set_threads(count: u16) {
    THREADS.store(count.into(), Ordering::Relaxed);
}

/// Not rayon's global pool: that has no threads in a child that `multiprocessing` forks, and would hang it.
fn pool(_: Python, threads: usize) -> PyResult<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, usize, Arc<ThreadPool>)>> = Mutex::new(None);
    let (mut kept, process) = (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    std::mem::forget(kept.take_if(|(owner, ..)| *owner != process));
    if let Some((.., pool)) = kept.as_ref().filter(|(_, count, _)| *count == threads) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|cause| PyOSError::new_err(format!("cannot start the threads: {cause}")))?;
    Ok(kept.insert((process, threads, pool.into())).2.clone())
}

/// Runs `work` on so many threads or, for `None`, on as many as were set.
pub fn on_pool<R: Send>(py: Python, threads: Option<u16>, work: impl FnOnce() -> R + Send) -> PyResult<R> {
    let pool = pool(py, threads.map_or(THREADS.load(Ordering::Relaxed), usize::from))?;
    Ok(py.detach(|| pool.install(work)))
}

/// Gives `work` each chunk of the answers with the index of its first. One chunk stays on the calling thread.
pub fn in_chunks<T: Send, R: Send>(
    py: Python,
    answers: &mut [T],
    chunk: usize,
    work: &(dyn Fn(usize, &mut [T]) -> R + Sync),
) -> PyResult<Vec<R>> {
    if answers.len() <= chunk {
        return Ok(vec![py.detach(|| work(0, answers))]);
    }
    // Neighbouring chunks cost alike and distant ones do not, so none is tied to another.
    let chunks = answers.par_chunks_mut(chunk).enumerate().with_max_len(1);
    on_pool(py, None, || chunks.map(|(index, answers)| work(index * chunk, answers)).collect())
}
