#pragma once

#include "btd/core/error.hpp"

/// The applications' own workings. From btd::demix, `detail` reaches the library's as well.
namespace btd::demix::detail {
using namespace btd::detail;
}  // namespace btd::demix::detail
