#pragma once

#include <memory>
#include <utility>

#include "btd/core/array.hpp"
#include "btd/core/data_ref.hpp"

namespace btd {

/// A read-only tensor whose entries stay as a file stores them, such as 16-bit integers, and become
/// S a tile at a time. `factorize`, `Objective` and `diagnose` take it. Copies share the entries.
template <Real S>
class StoredTensor {
 public:
  using Scalar = S;

  /// For the library's readers. `owner` keeps the entries alive.
  StoredTensor(const detail::DataRef<S>& entries, std::shared_ptr<const void> owner)
      : entries_(entries), owner_(std::move(owner)) {}

  [[nodiscard]] const Shape& shape() const { return entries_.shape(); }
  [[nodiscard]] StorageOrder storage() const { return entries_.storage(); }

  /// For the library.
  [[nodiscard]] const detail::DataRef<S>& entries() const { return entries_; }

 private:
  detail::DataRef<S> entries_;
  std::shared_ptr<const void> owner_;
};

}  // namespace btd
