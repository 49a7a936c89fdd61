#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "btd/core/matrix_ref.hpp"
#include "btd/core/random.hpp"
#include "btd/kernels/simd.hpp"
#include "catch.hpp"

// What the tests of the kernels share.
namespace btd::test {

template <Real S>
inline constexpr double epsilon = std::numeric_limits<S>::epsilon();

/// Runs `body` once in each instruction set that the processor has.
template <std::invocable Body>
void for_each_instruction_set(Body body) {
  struct Restore {
    ~Restore() { limit_instruction_set(InstructionSet::avx512); }
  } const restore;
  for (const auto set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > supported_instruction_set()) continue;
    limit_instruction_set(set);
    INFO("instruction set " << name(set));
    REQUIRE(instruction_set() == set);
    body();
  }
}

/// A misaligned matrix with NaN before it and between its columns, so that a stray read spoils the
/// result and a stray write can be seen. It ends where its allocation ends, which ASan watches.
template <Real S>
class GuardedMatrix {
 public:
  /// The entries start as NaN too.
  GuardedMatrix(Index rows, Index cols, Index gap = 3)
      : rows_(rows),
        cols_(cols),
        stride_(rows + gap),
        values_(lead + stride_ * cols - gap, std::numeric_limits<S>::quiet_NaN()) {}

  /// Entries uniform on [low, high).
  static GuardedMatrix uniform(Index rows, Index cols, Random& random, double low = -1,
                               double high = 1, Index gap = 3) {
    GuardedMatrix x(rows, cols, gap);
    for (Index c = 0; c < cols; ++c) {
      for (Index r = 0; r < rows; ++r) {
        x.ref()(r, c) = static_cast<S>(low + (high - low) * random.uniform());
      }
    }
    return x;
  }

  MatrixRef<S> ref() { return {values_.data() + lead, rows_, cols_, stride_}; }
  MatrixRef<const S> ref() const { return {values_.data() + lead, rows_, cols_, stride_}; }
  double operator()(Index row, Index col) const { return ref()(row, col); }

  bool guards_intact() const {
    for (Index k = 0; k < std::ssize(values_); ++k) {
      const bool guard = k < lead || (k - lead) % stride_ >= rows_;
      if (guard && !std::isnan(values_[k])) return false;
    }
    return true;
  }

 private:
  static constexpr Index lead = 17;
  Index rows_;
  Index cols_;
  Index stride_;
  std::vector<S> values_;
};

/// The largest |x(row, col) - expected(row, col)|; infinite if any is NaN.
template <RealElement T, std::invocable<Index, Index> Expected>
double largest_error(MatrixRef<T> x, const Expected& expected) {
  double largest = 0;
  for (Index c = 0; c < x.cols; ++c) {
    for (Index r = 0; r < x.rows; ++r) {
      const double error = std::abs(static_cast<double>(x(r, c)) - expected(r, c));
      if (std::isnan(error)) return std::numeric_limits<double>::infinity();
      largest = std::max(largest, error);
    }
  }
  return largest;
}

/// The sum of term(0), ..., term(count - 1).
template <std::invocable<Index> Term>
double sum_of(Index count, Term term) {
  double sum = 0;
  for (Index k = 0; k < count; ++k) sum += term(k);
  return sum;
}

/// What rounding may add to a sum of `count` terms of either sign and magnitude up to 1.
template <Real S>
double sum_tolerance(Index count) {
  return 2 * epsilon<S> * static_cast<double>(count + 1);
}

/// F' F for a random F with `depth` rows.
template <Real S>
GuardedMatrix<S> random_gram(Index size, Index depth, Random& random, double low = -1) {
  const auto F = GuardedMatrix<double>::uniform(depth, size, random, low);
  GuardedMatrix<S> G(size, size);
  for (Index c = 0; c < size; ++c) {
    for (Index r = 0; r < size; ++r) {
      G.ref()(r, c) = static_cast<S>(sum_of(depth, [&](Index k) { return F(k, r) * F(k, c); }));
    }
  }
  return G;
}

}  // namespace btd::test
