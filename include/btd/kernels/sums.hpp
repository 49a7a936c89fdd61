#pragma once

#include <algorithm>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/simd.hpp"

namespace btd::kernels {

/// The sum of (a x + b y) (c x + d y) over the entries of two matrices, which covers inner
/// products, norms and distances. Short runs are added in the scalar, and the runs in double.
template <Real S>
struct PairSum {
  MatrixRef<const S> X;
  MatrixRef<const S> Y;
  S a;
  S b;
  S c;
  S d;

  template <int Bytes>
  [[gnu::always_inline]] double run() const {
    using V = Simd<S, Bytes>;
    using Vector = typename V::Vector;
    constexpr Index longest = 64 * V::width;
    double total = 0;
    for (Index col = 0; col < X.cols; ++col) {
      const S* const x = &X(0, col);
      const S* const y = &Y(0, col);
      Index k = 0;
      while (k + 2 * V::width <= X.rows) {
        Vector sums[2] = {};
        for (const Index end = std::min(k + longest, X.rows); k + 2 * V::width <= end;) {
#pragma GCC unroll 2
          for (int v = 0; v < 2; ++v, k += V::width) {
            const Vector xk = V::at(x + k).lanes;
            const Vector yk = V::at(y + k).lanes;
            sums[v] += (a * xk + b * yk) * (c * xk + d * yk);
          }
        }
        total += static_cast<double>(V::sum(sums[0] + sums[1]));
      }
      S rest = 0;
      for (; k < X.rows; ++k) rest += (a * x[k] + b * y[k]) * (c * x[k] + d * y[k]);
      total += static_cast<double>(rest);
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

template <Real S>
[[gnu::noinline]] double sum_pairs(PairSum<S> sum) {
  if (sum.X.stride == sum.X.rows && sum.Y.stride == sum.Y.rows) {
    sum.X = sum.X.flat();
    sum.Y = sum.Y.flat();
  }
  return dispatch(sum, sum.X.rows * Index{sizeof(S)} / 2);
}

/// <X, Y>
template <Real S>
double inner_product(MatrixIn<S> X, MatrixIn<S> Y) {
  return sum_pairs<S>({X, Y, 1, 0, 0, 1});
}

/// |scale X|^2
template <Real S>
double squared_norm(MatrixIn<S> X, S scale = 1) {
  return sum_pairs<S>({X, X, scale, 0, scale, 0});
}

/// |scale X - Y|^2
template <Real S>
double squared_distance(MatrixIn<S> X, MatrixIn<S> Y, S scale = 1) {
  return sum_pairs<S>({X, Y, scale, -1, scale, -1});
}

}  // namespace btd::kernels
