#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "btd/core/matrix_ref.hpp"

namespace btd::detail {

/// Saves values or loads them, so that one `transfer(archive)` per class lists its state for both.
/// A change to what any of them lists needs a new `saved_format_version`.
class Archive {
 public:
  virtual ~Archive() = default;

  template <class... Values>
    requires((std::is_arithmetic_v<Values> || std::is_enum_v<Values>) && ...)
  void numbers(Values&... values) {
    (transfer(&values, sizeof(values)), ...);
  }

  /// The entries of a matrix without gaps, whose size both sides know.
  template <Real S>
  void entries(MatrixRef<S> X) {
    transfer(X.data, static_cast<std::size_t>(X.rows * X.cols) * sizeof(S));
  }

  /// A std::string, or a std::vector of numbers.
  template <class List>
  void list(List& values) {
    std::uint64_t size = values.size();
    numbers(size);
    require_room(size);
    values.resize(size);
    transfer(values.data(), size * sizeof(values[0]));
  }

  /// Refuses a size beyond all that there is to load, before memory is taken for it.
  virtual void require_room(std::uint64_t /*bytes*/) {}

 protected:
  virtual void transfer(void* bytes, std::size_t count) = 0;
};

}  // namespace btd::detail
