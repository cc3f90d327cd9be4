use leakscope::internal::{open_window, run_command_line};

fn main() -> std::process::ExitCode {
    run_command_line(open_window)
}
