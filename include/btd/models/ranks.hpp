#pragma once

#include <concepts>
#include <initializer_list>

#include "btd/core/shape.hpp"

namespace btd {

/// Gram matrices grow with the square of the rank, and their solves with its cube.
inline constexpr Index max_rank = 4096;

/// One rank, or one for each mode.
class Ranks {
 public:
  template <std::integral Integer>
  Ranks(Integer rank) : Ranks(Shape{static_cast<Index>(rank)}) {}
  Ranks(std::initializer_list<Index> ranks) : Ranks(Shape(ranks)) {}
  Ranks(const Shape& ranks) : values_(ranks) {
    for (const Index rank : ranks) {
      if (rank < 1 || rank > max_rank) {
        detail::refuse("rank is ", rank, ", but must be from 1 to ", max_rank);
      }
    }
  }

  [[nodiscard]] const Shape& values() const { return values_; }

  /// The rank of a model that takes just one.
  [[nodiscard]] Index single(const char* model) const {
    if (values_.order() != 1) {
      detail::refuse(model, " takes one rank, but was given ", values_.order());
    }
    return values_[0];
  }

 private:
  Shape values_;
};

namespace detail {

/// Refuses a shape that no model can fit.
inline void require_data_shape(const Shape& shape) {
  if (shape.order() < 2) {
    refuse("the data has order ", shape.order(), ", but must be a matrix or a higher-order tensor");
  }
  for (const Index size : shape) {
    if (size < 1) refuse("the data is empty: its shape is ", shape);
  }
}

}  // namespace detail
}  // namespace btd
