#pragma once

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/simd.hpp"

// Entry-by-entry arithmetic. Eigen's expressions would run at the user's instruction set, and each
// distinct one would lengthen the user's compile.
namespace btd::kernels {

/// X <- a X + b Y
template <Real S>
struct Combine {
  MatrixRef<S> X;
  MatrixRef<const S> Y;
  S a;
  S b;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    using V = Simd<S, Bytes>;
    const Combine own = *this;  // A store through X could otherwise change these.
    for (Index col = 0; col < own.X.cols; ++col) {
      S* const x = &own.X(0, col);
      const S* const y = &own.Y(0, col);
      Index k = 0;
      for (; k + V::width <= own.X.rows; k += V::width) {
        V::at(x + k).lanes = own.a * V::at(x + k).lanes + own.b * V::at(y + k).lanes;
      }
      for (; k < own.X.rows; ++k) x[k] = own.a * x[k] + own.b * y[k];
    }
  }
};

/// (x, previous) <- (x + omega (x - previous), x)
template <Real S>
struct Extrapolate {
  S* x;
  S* previous;
  Index count;
  S omega;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    using V = Simd<S, Bytes>;
    const Extrapolate own = *this;
    Index k = 0;
    for (; k + V::width <= own.count; k += V::width) {
      const typename V::Vector now = V::at(own.x + k).lanes;
      V::at(own.x + k).lanes = now + own.omega * (now - V::at(own.previous + k).lanes);
      V::at(own.previous + k).lanes = now;
    }
    for (; k < own.count; ++k) {
      const S now = own.x[k];
      own.x[k] = now + own.omega * (now - own.previous[k]);
      own.previous[k] = now;
    }
  }
};

/// X <- a X + b Y
template <Real S>
[[gnu::noinline]] void combine(double a, const MatrixRef<S>& X, double b, const MatrixIn<S>& Y) {
  dispatch(Combine<S>{X, Y, static_cast<S>(a), static_cast<S>(b)}, X.rows * Index{sizeof(S)});
}

/// X <- X + b Y
template <Real S>
void add_multiple(const MatrixRef<S>& X, double b, const MatrixIn<S>& Y) {
  combine(1, X, b, Y);
}

/// X <- a X
template <Real S>
void multiply_by(const MatrixRef<S>& X, double a) {
  combine<S>(a, X, 0, X);
}

}  // namespace btd::kernels
