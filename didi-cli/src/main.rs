//! The `didi` command.

fn main() -> std::process::ExitCode {
    didi_cli::main()
}
