#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "btd/core/view.hpp"

namespace btd {
namespace detail {

/// The Hungarian method, by shortest augmenting paths: rows join the matching one at a time, and
/// prices on the rows and columns keep every reduced cost nonnegative. There are no more rows than
/// columns.
class Assignment {
 public:
  explicit Assignment(const TensorRef<const double>& cost)
      : cost_(cost),
        columns_(static_cast<std::size_t>(cost.shape()[1])),
        row_prices_(static_cast<std::size_t>(cost.shape()[0])) {
    for (Index row = 0; row < cost.shape()[0]; ++row) add(row);
  }

  /// The row matched with a column, or -1.
  [[nodiscard]] Index row_of(Index column) const { return at(columns_, column).row; }

 private:
  struct Column {
    Index row = -1;
    double price = 0;
    double distance = 0;
    Index previous = -1;  ///< The column before this one on its shortest path.
    bool reached = false;
  };

  void add(Index new_row) {
    for (Column& column : columns_)
      column = {column.row, column.price, std::numeric_limits<double>::infinity()};
    Index end = -1;
    for (Index row = new_row; row >= 0; row = row_of(end)) {
      end = nearest_through(row, end);
      const double step = at(columns_, end).distance;
      at(row_prices_, new_row) += step;
      for (Column& column : columns_) {
        if (column.reached) at(row_prices_, column.row) += step;
        (column.reached ? column.price : column.distance) -= step;
      }
      at(columns_, end).reached = true;
    }
    for (; end >= 0; end = at(columns_, end).previous) {
      const Index previous = at(columns_, end).previous;
      at(columns_, end).row = previous >= 0 ? row_of(previous) : new_row;
    }
  }

  /// Shortens the paths by way of a row, which `through` leads to; returns the nearest new column.
  Index nearest_through(Index row, Index through) {
    Index nearest = -1;
    for (Index c = 0; c < std::ssize(columns_); ++c) {
      Column& column = at(columns_, c);
      if (column.reached) continue;
      const double cost = cost_.data()[row * cost_.strides()[0] + c * cost_.strides()[1]];
      const double reduced = cost - at(row_prices_, row) - column.price;
      if (reduced < column.distance) {
        column.distance = reduced;
        column.previous = through;
      }
      if (nearest < 0 || column.distance < at(columns_, nearest).distance) nearest = c;
    }
    return nearest;
  }

  TensorRef<const double> cost_;
  std::vector<Column> columns_;
  std::vector<double> row_prices_;
};

}  // namespace detail

/// The column for each row of a matrix that makes the total cost least, with no column used twice.
/// If there are more rows than columns, the rows left over get -1.
template <Viewable T>
std::vector<Index> optimal_assignment(const T& costs) {
  const Array<double> C(const_view(costs));
  if (C.order() != 2 ||
      !std::all_of(C.data(), C.data() + C.size(), [](double x) { return std::isfinite(x); })) {
    detail::refuse("the costs of an assignment must be a matrix of finite numbers");
  }
  const Index height = C.shape()[0];
  const Index width = C.shape()[1];
  const bool tall = height > width;
  const detail::Assignment found(
      tall ? TensorRef<const double>(C.data(), {width, height}, StorageOrder::row_major)
           : C.view());
  std::vector<Index> partners(static_cast<std::size_t>(height), -1);
  for (Index k = 0; k < std::max(height, width); ++k) {
    if (found.row_of(k) >= 0)
      detail::at(partners, tall ? k : found.row_of(k)) = tall ? found.row_of(k) : k;
  }
  return partners;
}

}  // namespace btd
