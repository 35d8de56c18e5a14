//! Removes half-written outputs when the command is interrupted.

/// The process then dies of the same signal, which is how a shell knows to stop its loop.
#[cfg(unix)]
pub fn clean_up_on_interrupt() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let (listening, is_listening) = std::sync::mpsc::channel::<()>();
    // Without a thread to spare, a signal keeps its default effect.
    let _ = std::thread::Builder::new().spawn(move || {
        let wanted = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        let mut signals = signal_hook::iterator::Signals::new(wanted)?;
        drop(listening);
        if let Some(signal) = signals.forever().next() {
            bvhcook::abandon_writes();
            signal_hook::low_level::emulate_default_handler(signal)?;
        }
        std::io::Result::Ok(())
    });
    let _ = is_listening.recv();
}

/// As under `nohup`, or in a script's background job.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
pub fn clean_up_on_interrupt() {
    const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;

    let _ = ctrlc::set_handler(|| {
        bvhcook::abandon_writes();
        std::process::exit(STATUS_CONTROL_C_EXIT.cast_signed());
    });
}
