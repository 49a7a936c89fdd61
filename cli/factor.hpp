#pragma once

#include <string>
#include <variant>

#include "btd/core/array.hpp"
#include "btd/core/factor_id.hpp"

namespace btd::cli {

inline std::string file_name(FactorId factor) { return factor.name() + ".npy"; }

/// A fitted factor, in the precision of the data.
struct Factor {
  FactorId id;
  std::variant<Array<float>, Array<double>> values;

  [[nodiscard]] Shape shape() const {
    return std::visit([](const auto& array) { return array.shape(); }, values);
  }
};

}  // namespace btd::cli
