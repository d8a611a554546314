//! The `skillsift` binary.

fn main() -> std::process::ExitCode {
    skillsift::main()
}
