#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "factorize/fit.hpp"
#include "factorize/settings.hpp"

namespace btd::cli {

/// A finished `btd factorize`: all that its summary and report tell of.
struct FactorizeRun {
  FactorizeSettings settings;
  Shape data_shape;
  std::string_view precision;  ///< As NumPy names it.
  FitRequest request;
  FitResult result;
  /// The input's names along each mode, where it has them, and the heading of mode 0's.
  std::vector<std::vector<std::string>> names;
  std::string row_heading;

  /// "3", or "4, 3, 2".
  [[nodiscard]] std::string rank_text() const;

  /// What the user should know before trusting the fit, a sentence each.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

}  // namespace btd::cli
