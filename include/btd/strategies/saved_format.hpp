#pragma once

// The parts of a saved file that hold its factors. docs/file-formats.md has the whole layout.

#include <cstdint>
#include <string>
#include <vector>

#include "btd/core/archive.hpp"
#include "btd/core/factor_id.hpp"

namespace btd::detail {

/// What comes before a factor's entries in a saved file.
struct SavedFactor {
  FactorId id;
  Shape shape;
  Shape strides;
  std::int32_t entry_bytes = 0;

  /// The entries times this are the factor.
  double unit = 1;

  void transfer(Archive& archive) {
    std::int32_t number = id.mode();
    std::vector<std::int64_t> sizes(shape.begin(), shape.end());
    std::vector<std::int64_t> steps(strides.begin(), strides.end());
    archive.numbers(number, entry_bytes, unit);
    archive.list(sizes);
    archive.list(steps);
    id = number < 0 ? core : mode(number);
    shape = Shape(sizes.begin(), sizes.end());
    strides = Shape(steps.begin(), steps.end());
  }
};

/// Says which save of which team a file is from. A saved model has the defaults.
struct SaveStamp {
  std::int64_t serial = 0;
  std::int32_t processes = 1;

  void transfer(Archive& archive) { archive.numbers(serial, processes); }
};

/// What follows the stamp. Its factors follow, and then the rest of a checkpoint's state.
struct SavedHeading {
  /// These three tell one fit from another.
  std::string settings = {};
  std::uint64_t data_digest = 0;
  double start_objective = 0;

  std::int32_t stage = -1;
  std::int32_t factors = 0;

  void transfer(Archive& archive) {
    archive.list(settings);
    archive.numbers(data_digest, start_objective, stage, factors);
  }
};

}  // namespace btd::detail
