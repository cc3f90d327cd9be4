fn main() -> std::process::ExitCode {
    leakscope::internal::run_command_line()
}
