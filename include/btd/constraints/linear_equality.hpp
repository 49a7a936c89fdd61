#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>

#include "btd/constraints/norms.hpp"
#include "btd/kernels/combine.hpp"
#include "btd/kernels/sums.hpp"

namespace btd {
namespace rules {

/// C x = d. Gram-Schmidt turns the equations into orthonormal ones, Q' x = e, and drops those that
/// the others imply. The projection is then x - Q (Q' x - e).
class LinearEquality {
 public:
  /// `rounding` is the relative precision of C and d.
  LinearEquality(const Array<double>& C, const Array<double>& d, double rounding)
      : length_(C.shape()[1]) {
    if (C.order() != 2 || C.size() == 0 || d.size() != C.shape()[0]) {
      detail::refuse(
          "linear_equality takes a matrix and a value for each of its rows, but got "
          "shapes ",
          C.shape(), " and ", d.shape());
    }
    equations_ = Array<double>({length_ + 1, d.size()});
    const MatrixRef<double> E{equations_.data(), length_ + 1, d.size()};
    for (Index row = 0; row < d.size(); ++row) {
      for (Index k = 0; k < length_; ++k) E(k, count_) = C(row, k);
      E(length_, count_) = d.data()[row];
      if (!std::all_of(&E(0, count_), &E(0, count_) + E.rows,
                       [](double x) { return std::isfinite(x); }))
        detail::refuse("linear_equality's row ", row, " is not finite");
      if (!add_equation(E, 1000 * rounding)) {
        detail::refuse("linear_equality has no solution: row ", row,
                       " contradicts those before it");
      }
    }
  }

  template <Real S>
  void apply(std::span<S> x) const {
    // The second round removes what rounding left of a large correction.
    for (Index turn = 0; turn < 2 * count_; ++turn) {
      const Index k = turn % count_;
      const double excess = residual<S>(x, k);
      for (Index i = 0; i < length_; ++i) {
        detail::at(x, i) = static_cast<S>(detail::at(x, i) - excess * equation(k)[i]);
      }
    }
  }

  template <Real S>
  [[nodiscard]] bool check(std::span<const S> x) const {
    const double allowed = detail::feasibility_tolerance<S> * detail::p_norm(x, 2);
    for (Index k = 0; k < count_; ++k) {
      if (!(std::abs(residual(x, k)) <= allowed)) return false;
    }
    return true;
  }

  [[nodiscard]] ConstraintTraits traits(Index length) const {
    if (length != length_) {
      detail::refuse("linear_equality has ", length_, " columns, but each group has ", length,
                     " entries");
    }
    bool homogeneous = true;
    for (Index k = 0; k < count_; ++k) homogeneous = homogeneous && equation(k)[length_] == 0;
    return {.cone = homogeneous, .convex = true};
  }

  static std::string name() { return "linear_equality"; }

 private:
  [[nodiscard]] const double* equation(Index k) const {
    return equations_.data() + k * (length_ + 1);
  }

  template <Real S>
  [[nodiscard]] double residual(std::span<const S> x, Index k) const {
    double sum = -equation(k)[length_];
    for (Index i = 0; i < length_; ++i) sum += equation(k)[i] * detail::at(x, i);
    return sum;
  }

  /// Takes in the equation that follows the accepted ones in E. False if it contradicts them.
  bool add_equation(MatrixRef<double> E, double tolerance) {
    const MatrixRef<double> Q = E.middle_rows(0, length_);
    const std::span<const double> added(&E(0, count_), static_cast<std::size_t>(length_));
    const double size = detail::p_norm(added, 2);
    double value_size = std::abs(E(length_, count_));
    for (Index turn = 0; turn < 2 * count_; ++turn) {
      const Index k = turn % count_;
      kernels::add_multiple(E.col(count_), -kernels::inner_product<double>(Q.col(k), Q.col(count_)),
                            E.col(k));
      value_size = std::max(value_size, size * std::abs(E(length_, k)));
    }
    const double left = detail::p_norm(added, 2);
    if (left <= tolerance * size) return std::abs(E(length_, count_)) <= tolerance * value_size;
    kernels::multiply_by(E.col(count_++), 1 / left);
    return true;
  }

  Array<double> equations_;  ///< Column k is Q[:, k], followed by e[k].
  Index length_;
  Index count_ = 0;
};

}  // namespace rules

/// C x = d for each group x. Rows may repeat or depend on each other.
template <Viewable A, Viewable B>
Grouped<rules::LinearEquality> linear_equality(Grouping grouping, const A& C, const B& d) {
  return {{Array<double>(const_view(C)), Array<double>(const_view(d)),
           std::numeric_limits<ScalarOf<A>>::epsilon()},
          grouping};
}

}  // namespace btd
