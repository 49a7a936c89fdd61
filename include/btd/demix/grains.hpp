#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "btd/constraints/constraint.hpp"

namespace btd::demix {

inline constexpr Index max_features = 200;
inline constexpr Index max_measurements = 20'000'000;

/// A refusal of one grain's values. A caller that knows where the grain came from can say so.
class GrainError : public InvalidArgument {
 public:
  GrainError(Index grain, const std::string& cause)
      : InvalidArgument(detail::text("grain ", grain, ": ", cause)), grain_(grain) {}

  /// Known sources' grains are counted after the samples'.
  [[nodiscard]] Index grain() const { return grain_; }
  [[nodiscard]] const char* cause() const {
    return std::strchr(what(), ' ') + std::to_string(grain_).size() + 3;
  }

 private:
  Index grain_;
};

/// Measurements of grains, each from one group: a sample, or a known source.
struct Grains {
  /// A row for each grain and a column for each feature. NaN is a missing value.
  Matrix<double> values;
  /// Each grain's group, counted from 0.
  std::vector<Index> groups;
  /// Standard errors, shaped like the values and NaN where there is none. May be empty.
  Matrix<double> uncertainties = {};

  [[nodiscard]] Index size() const { return values.rows(); }
  [[nodiscard]] Index features() const { return values.cols(); }
  [[nodiscard]] Index group_count() const {
    return groups.empty() ? 0 : *std::max_element(groups.begin(), groups.end()) + 1;
  }
  [[nodiscard]] Index group(Index grain) const { return detail::at(groups, grain); }

  [[nodiscard]] double uncertainty(Index grain, Index feature) const {
    return uncertainties.size() == 0 || std::isnan(uncertainties(grain, feature))
               ? 0
               : uncertainties(grain, feature);
  }

  /// Throws InvalidArgument if the parts do not fit together.
  void validate() const {
    if (size() == 0 || features() == 0)
      detail::refuse("there are ", size(), " grains with ", features(),
                     " features, but both must be 1 or more");
    if (features() > max_features || values.size() > max_measurements) {
      detail::refuse("there are ", size(), " grains with ", features(),
                     " features, but the limits are ", max_features, " features and ",
                     max_measurements, " values");
    }
    if (std::ssize(groups) != size() || *std::min_element(groups.begin(), groups.end()) < 0 ||
        group_count() > size()) {
      detail::refuse("each of the ", size(), " grains needs a group, counted from 0 without gaps");
    }
    if (uncertainties.size() > 0 &&
        (uncertainties.rows() != size() || uncertainties.cols() != features())) {
      detail::refuse("the uncertainties must have the shape of the values, ", size(), " x ",
                     features());
    }
    for (Index f = 0; f < features(); ++f) {
      for (Index g = 0; g < size(); ++g) {
        if (!(std::abs(values(g, f)) > 1e150) && uncertainty(g, f) >= 0 &&
            uncertainty(g, f) <= 1e150)
          continue;
        throw GrainError(g,
                         uncertainty(g, f) < 0
                             ? detail::text("the uncertainty of the value ", values(g, f), " is ",
                                            uncertainty(g, f), ", but must be 0 or more")
                             : detail::text("a value is ", values(g, f), " +- ", uncertainty(g, f),
                                            ", but both must be below 1e150 in size"));
      }
    }
  }
};

/// How to treat one feature. What is unset is chosen from the data.
struct Feature {
  std::string name = {};  ///< For messages.
  /// The standard deviation of the Gaussian on each grain; on a log scale, in natural logs.
  std::optional<double> bandwidth = {};
  std::optional<bool> log_scale = {};
  /// No density lies outside these. Unset, a feature with no negative value is bounded at 0.
  std::optional<Bounds> bounds = {};
};

enum class UnmixMethod : std::uint8_t {
  refined,  ///< The default: a fit of maximum volume, refined grain by grain.
  paper,    ///< That of Graham, Richardson, Friedlander and Saylor (2025).
};

}  // namespace btd::demix
