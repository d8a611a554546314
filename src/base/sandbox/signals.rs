//! The signals that the supervisor waits for, in place of being interrupted by them.

use std::time::Duration;

const AWAITED: [libc::c_int; 5] = [
    libc::SIGCHLD,
    libc::SIGALRM,
    libc::SIGTERM,
    libc::SIGINT,
    libc::SIGHUP,
];

#[derive(Clone, Copy)]
pub struct Signals(libc::sigset_t);

impl Signals {
    /// From now on they wait to be taken by [`Self::next`].
    pub fn block() -> Self {
        extern "C" fn keep(_: libc::c_int) {}
        // SAFETY: the set is initialised before it is read, and the handler is empty.
        let signals = unsafe {
            // macOS discards a SIGCHLD that has no handler, even while it is blocked.
            libc::signal(libc::SIGCHLD, keep as *const () as libc::sighandler_t);
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for signal in AWAITED {
                libc::sigaddset(&mut set, signal);
            }
            Self(set)
        };
        signals.mask(libc::SIG_BLOCK);
        signals
    }

    pub fn unblock(&self) {
        self.mask(libc::SIG_UNBLOCK);
    }

    /// Has a SIGALRM arrive at this interval.
    pub fn tick_every(&self, interval: Duration) {
        let interval = libc::timeval {
            tv_sec: interval.as_secs() as _,
            tv_usec: interval.subsec_micros() as _,
        };
        let timer = libc::itimerval {
            it_interval: interval,
            it_value: interval,
        };
        // SAFETY: the timer is a live value, and the old one is not asked for.
        unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut()) };
    }

    pub fn next(&self) -> libc::c_int {
        let mut signal = 0;
        // SAFETY: both pointers are to live values.
        unsafe { libc::sigwait(&self.0, &mut signal) };
        signal
    }

    fn mask(&self, how: libc::c_int) {
        // SAFETY: the set is valid, and the old mask is not asked for.
        unsafe { libc::pthread_sigmask(how, &self.0, std::ptr::null_mut()) };
    }
}
