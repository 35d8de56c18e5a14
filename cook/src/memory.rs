//! Compares the memory that a job is estimated to need with what the process may have.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use unit_prefix::NumberPrefix;

use crate::{Error, Result};

/// Asking the system would be a large share of a job that is smaller than this.
const ALWAYS_AVAILABLE: u64 = 16 << 20;

/// How many more bytes this process may take: the least that the machine, its container and `ulimit` allow.
///
/// What other processes hold does not count, so that the same level gets the same answer on a busy machine.
pub fn available_memory() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    let pid = sysinfo::Pid::from_u32(std::process::id());
    system.refresh_memory();
    let own_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, own_memory);
    let process = system.process(pid);
    let resident = process.map_or(0, |process| process.memory());

    let (memory, swap) = match process.and_then(|process| process.cgroup_limits()) {
        Some(container) => (container.total_memory, container.free_swap),
        None => (system.total_memory(), system.free_swap()),
    };
    // Without `/proc`, as in a bare chroot, the total reads as 0.
    let available = if memory == 0 { u64::MAX } else { memory.saturating_add(swap).saturating_sub(resident) };
    #[cfg(unix)]
    let available = {
        let left = |limit: rlimit::Resource, used| limit.get().map_or(u64::MAX, |(soft, _)| soft.saturating_sub(used));
        let mapped = process.map_or(0, |process| process.virtual_memory());
        available.min(left(rlimit::Resource::DATA, resident)).min(left(rlimit::Resource::AS, mapped))
    };
    available
}

/// Refuses a job that needs more than `limit` or, without one, than is available. `remedy` would make it smaller.
pub fn require(needed: u64, limit: Option<u64>, remedy: &str) -> Result<()> {
    let limit = limit.unwrap_or_else(|| if needed <= ALWAYS_AVAILABLE { needed } else { available_memory() });
    if needed <= limit {
        return Ok(());
    }
    let [needed, limit] = [needed, limit].map(in_binary_units);
    Err(Error::Memory(format!(
        "it needs about {needed} of memory, past the limit of {limit} that this process has: {remedy}; \
         or give it more, and --max-memory to say how much"
    )))
}

fn in_binary_units(bytes: u64) -> String {
    match NumberPrefix::binary(bytes as f64) {
        NumberPrefix::Standalone(_) => format!("{bytes} B"),
        NumberPrefix::Prefixed(prefix, count) => format!("{count:.2} {prefix}B"),
    }
}
