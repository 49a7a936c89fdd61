#pragma once

namespace btd::cli {

/// From now on Ctrl-C and SIGTERM only set `stop_requested`, and a file size limit shows up as a
/// failed write, so that the program always gets to finish or withdraw its output.
void defer_signals();

bool stop_requested();

}  // namespace btd::cli
