#pragma once

namespace btd::cli {

/// Runs the subcommand that the arguments name, or prints the help or the version.
/// Throws UsageError for arguments that make no sense.
void run_command_line(int argc, char** argv);

}  // namespace btd::cli
