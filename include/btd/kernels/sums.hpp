#pragma once

#include <algorithm>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/simd.hpp"

namespace btd::kernels {

/// The sum of (scale x - weight y)^2 if `Squares`, and else of x y, over the entries of two
/// matrices. Short runs are added in the scalar, and the runs in double.
template <Real S, bool Squares>
struct PairSum {
  MatrixRef<const S> X;
  MatrixRef<const S> Y;
  S scale = 1;
  S weight = 1;

  template <int Bytes>
  [[gnu::always_inline]] double run() const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    if (X.rows < V::width) return run_scalar();
    constexpr Index longest = 128 * V::width;
    // A column's last vector steps back to stay inside, with its overlap zeroed.
    const Index last = X.rows - V::width;
    const Index stop = (X.rows - 1) / V::width * V::width;
    const Vector fresh = V::skip_first(stop - last).lanes;
    double total = 0;
    for (Index col = 0; col < X.cols; ++col) {
      const S* const x = &X(0, col);
      const S* const y = &Y(0, col);
      Vector sums[4] = {};
      add_term<Bytes>(sums[0], x + last, y + last);
      sums[0] *= fresh;
      Index k = 0;
      while (k + 4 * V::width <= stop) {
#pragma GCC unroll 4
        for (int v = 0; v < 4; ++v, k += V::width) add_term<Bytes>(sums[v], x + k, y + k);
        if (k % longest != 0) continue;
        total += static_cast<double>(V::sum(sums[0] + sums[1] + (sums[2] + sums[3])));
        sums[0] = sums[1] = sums[2] = sums[3] = Vector{};
      }
      for (; k < stop; k += V::width) add_term<Bytes>(sums[1], x + k, y + k);
      total += static_cast<double>(V::sum(sums[0] + sums[1] + (sums[2] + sums[3])));
    }
    return total;
  }

 private:
  template <int Bytes>
  [[gnu::always_inline]] void add_term(Simd<S, Bytes>::Vector& sum, const S* x, const S* y) const {
    using V = Simd<S, Bytes>;
    const typename V::Vector xk = V::at(x).lanes;
    const typename V::Vector yk = V::at(y).lanes;
    if constexpr (Squares) {
      const typename V::Vector difference = scale * xk - weight * yk;
      sum += difference * difference;
    } else {
      sum += xk * yk;
    }
  }

  [[nodiscard, gnu::noinline]] double run_scalar() const {
    double total = 0;
    for (Index col = 0; col < X.cols; ++col) {
      for (Index k = 0; k < X.rows; ++k) {
        const S difference = scale * X(k, col) - weight * Y(k, col);
        total += static_cast<double>(Squares ? difference * difference : X(k, col) * Y(k, col));
      }
    }
    return total;
  }
};

/// sums[i] += weight |scale X[i, :]|^2
template <Real S>
struct AddSquares {
  S* sums;
  MatrixRef<const S> X;
  S scale;
  S weight;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    using V = Simd<S, Bytes>;
    const AddSquares own = *this;
    for (Index col = 0; col < own.X.cols; ++col) {
      const S* const x = &own.X(0, col);
      Index k = 0;
      for (; k + V::width <= own.X.rows; k += V::width) {
        const typename V::Vector entry = own.scale * V::at(x + k).lanes;
        V::at(own.sums + k).lanes += own.weight * entry * entry;
      }
      for (; k < own.X.rows; ++k)
        own.sums[k] += own.weight * (own.scale * x[k]) * (own.scale * x[k]);
    }
  }
};

template <Real S>
void add_squares(MatrixRef<S> sums, std::type_identity_t<S> weight, MatrixIn<S> X,
                 std::type_identity_t<S> scale = 1) {
  dispatch(AddSquares<S>{sums.data, X, scale, weight});
}

template <Real S, bool Squares>
[[gnu::noinline]] double sum_pairs(PairSum<S, Squares> sum) {
  if (sum.X.stride == sum.X.rows && sum.Y.stride == sum.Y.rows) {
    sum.X = sum.X.flat();
    sum.Y = sum.Y.flat();
  }
  return dispatch(sum, sum.X.rows * Index{sizeof(S)});
}

/// <X, Y>
template <Real S>
double inner_product(MatrixIn<S> X, MatrixIn<S> Y) {
  return sum_pairs<S, false>({X, Y});
}

/// |scale X|^2
template <Real S>
double squared_norm(MatrixIn<S> X, S scale = 1) {
  return sum_pairs<S, true>({X, X, scale, 0});
}

/// |scale X - Y|^2
template <Real S>
double squared_distance(MatrixIn<S> X, MatrixIn<S> Y, S scale = 1) {
  return sum_pairs<S, true>({X, Y, scale, 1});
}

}  // namespace btd::kernels
