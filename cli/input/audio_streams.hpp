#pragma once

// libsndfile on seekable C++ streams, which must outlive the handle. Null is a failure.

#include <sndfile.h>

#include <iosfwd>

namespace btd::cli {

SNDFILE* open_audio_stream(std::istream& in, SF_INFO& info);
SNDFILE* create_audio_stream(std::ostream& out, SF_INFO& info);

}  // namespace btd::cli
