//! The signals on which paid work winds up instead of dying.

use std::future::pending;

use futures_util::future::{LocalBoxFuture, select_all};

/// Completes on Ctrl-C, when `kill` asks politely, or when the terminal goes away.
pub async fn interruption() {
    let signals: [LocalBoxFuture<()>; _] = [
        Box::pin(async {
            if tokio::signal::ctrl_c().await.is_err() {
                pending().await
            }
        }),
        #[cfg(unix)]
        Box::pin(arrival(libc::SIGTERM)),
        #[cfg(unix)]
        Box::pin(arrival(libc::SIGHUP)),
    ];
    select_all(signals).await;
}

#[cfg(unix)]
async fn arrival(signal: libc::c_int) {
    // SAFETY: with no new action, the call only fills in the old one.
    let is_ignored = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    };
    // A handler would undo `nohup`.
    if !is_ignored && let Ok(mut signals) = tokio::signal::unix::signal(signal.into()) {
        signals.recv().await;
    } else {
        pending().await
    }
}
