#pragma once

namespace btd::cli {

/// From now on Ctrl-C and SIGTERM only set `stop_requested`, and a file size limit shows up as a
/// failed write, so that the program always gets to finish or withdraw its output.
void defer_signals();

bool stop_requested();

/// From now on, a mapped file that shrinks or fails ends the program with a message.
void report_lost_mappings();

}  // namespace btd::cli
