//! The `bvhcook` program.

fn main() -> std::process::ExitCode {
    // Windows' shells leave wildcards to the program.
    bvhcook::command::run(wild::args_os().collect()).into()
}
