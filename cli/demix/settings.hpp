#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "btd/demix/sources.hpp"
#include "input/read_options.hpp"
#include "named.hpp"
#include "output_settings.hpp"

namespace btd::cli {

inline constexpr std::array method_names{Named{"refined", demix::UnmixMethod::refined},
                                         Named{"paper", demix::UnmixMethod::paper}};

/// What each sheet of a workbook stands for, where none is a table of all the grains.
enum class SheetRole : std::uint8_t { feature, sample };

/// Where to find things in a table of grains. What is unset is worked out.
struct GrainColumns {
  std::optional<std::string> sample = {};
  /// Tried before the usual headings, but not required.
  std::optional<std::string> likely_sample = {};
  std::vector<std::string> features = {};
  std::vector<std::string> uncertainties = {};  ///< FEATURE=COLUMN
  std::optional<std::string> sheet = {};
  std::optional<SheetRole> sheets = {};
  TableOptions table = {};
};

/// The arguments of `btd demix`.
struct DemixSettings {
  std::filesystem::path input;
  OutputSettings output;
  GrainColumns columns;
  /// These stay as typed, since they name features.
  std::vector<std::string> bandwidths;
  std::vector<std::string> bounds;
  std::vector<std::string> log_scales;
  std::vector<std::string> linear_scales;
  std::optional<std::filesystem::path> known_sources;
  /// The results of an earlier run, whose sources the input is scored against.
  std::optional<std::filesystem::path> scored_against;
  demix::UnmixOptions options;
};

}  // namespace btd::cli
