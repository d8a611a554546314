//! sandbox

pub fn serve() -> Option<std::process::ExitCode> {
    None
}
