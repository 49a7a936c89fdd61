#pragma once

#include <optional>

#include "factorize/fit.hpp"
#include "factorize/input_file.hpp"
#include "factorize/settings.hpp"

namespace btd::cli {

/// This process's entries of the input, with which of them count, and how much.
struct Entries {
  InputValues values;

  /// From --mask and --weights, in the data's precision and storage order.
  std::optional<InputValues> weights = {};
};

/// Also turns the --missing value into NaN, and makes sparse data dense if the request needs that.
Entries read_entries(InputFile& input, const FactorizeSettings& settings,
                     const FitRequest& request);

}  // namespace btd::cli
