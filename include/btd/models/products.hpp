#pragma once

#include <concepts>
#include <ranges>
#include <vector>

#include "btd/core/view.hpp"
#include "btd/kernels/khatri_rao.hpp"
#include "btd/kernels/mode_products.hpp"

// Tensor products. They take matrices and tensors of any storage order, and return column-major
// ones.
namespace btd {

/// A list of matrices, such as a std::vector or std::array of Eigen matrices.
template <class T>
concept MatrixList = std::ranges::sized_range<T> && Viewable<std::ranges::range_value_t<T>>;

namespace detail {

template <class T>
concept EigenVector = static_cast<bool>(T::IsVectorAtCompileTime);

/// A matrix argument, as the kernels take it: in place if it can be, and else as a copy.
template <Real S>
MatrixRef<const S> matrix_argument(const TensorRef<const S>& A, MatrixBuffer<S>& spare) {
  if (A.order() != 2 || A.size() == 0) refuse("expected a matrix, but got shape ", A.shape());
  if (A.is_dense(StorageOrder::column_major)) return {A.data(), A.shape()[0], A.shape()[1]};
  copy(A, spare.resize(A.shape()[0], A.shape()[1]).tensor());
  return spare.ref();
}

/// X times a matrix along each of the modes from `first` on.
template <int Order, Real S>
Tensor<S, Order> times_along_modes(const TensorRef<const S>& X, int first,
                                   const std::vector<TensorRef<const S>>& matrices,
                                   Threads threads = Threads()) {
  if (X.size() == 0) refuse("cannot multiply an empty tensor, of shape ", X.shape());
  Array<S> compact;
  kernels::ModeProducts<S> chain;
  chain.start(without_gaps(X, compact));
  int mode = first;
  for (const TensorRef<const S>& matrix : matrices) {
    MatrixBuffer<S> spare;
    const MatrixRef<const S> A = matrix_argument(matrix, spare);
    if (mode < 0 || mode >= X.order() || A.cols != X.shape()[mode]) {
      refuse("cannot multiply mode ", mode, " of a tensor of shape ", X.shape(),
             " by a matrix with ", A.cols, " columns");
    }
    chain.expand(mode++, A, threads);
  }
  Tensor<S, Order> result = zero_tensor<S, Order>(chain.result().shape());
  copy(chain.result(), view(result));
  return result;
}

template <MatrixList List>
auto views_of(const List& matrices) {
  std::vector<TensorRef<const ScalarOf<std::ranges::range_value_t<List>>>> views;
  views.reserve(std::ranges::size(matrices));
  for (const auto& matrix : matrices) views.push_back(const_view(matrix));
  return views;
}

}  // namespace detail

/// (X x_n A)[..., i, ...] = sum_r A[i, r] X[..., r, ...]
template <Viewable T, Viewable M>
  requires std::same_as<ScalarOf<T>, ScalarOf<M>>
Tensor<ScalarOf<T>, order_of<T>> mode_product(const T& X, int n, const M& A) {
  return detail::times_along_modes<order_of<T>>(const_view(X), n, {const_view(A)});
}

/// B x_0 A_0 x_1 A_1 ..., with a matrix for every mode.
template <Viewable T, MatrixList List>
Tensor<ScalarOf<T>, order_of<T>> tucker_product(const T& B, const List& matrices) {
  if (std::ranges::ssize(matrices) != const_view(B).order()) {
    detail::refuse("a core of order ", const_view(B).order(), " takes as many matrices, not ",
                   std::ranges::size(matrices));
  }
  return detail::times_along_modes<order_of<T>>(const_view(B), 0, detail::views_of(matrices));
}

/// Y[i, j, ...] = sum_r A_0[i, r] A_1[j, r] ...
template <int Order = Eigen::Dynamic, MatrixList List>
auto cp_product(const List& matrices) {
  using S = ScalarOf<std::ranges::range_value_t<List>>;
  const std::vector<TensorRef<const S>> views = detail::views_of(matrices);
  if (views.size() < 2) detail::refuse("a CP product takes 2 matrices or more, not ", views.size());
  std::vector<detail::MatrixBuffer<S>> spares(views.size() + 2);
  std::vector<MatrixRef<const S>> factors;
  Shape shape;
  for (const TensorRef<const S>& matrix : views) {
    factors.push_back(detail::matrix_argument(matrix, spares[factors.size()]));
    shape.push_back(factors.back().rows);
    if (factors.back().cols != factors.front().cols) {
      detail::refuse("the matrices of a CP product have ", factors.front().cols, " and ",
                     factors.back().cols, " columns, but must all have the same number");
    }
  }
  Tensor<S, Order> Y = zero_tensor<S, Order>(shape);
  const MatrixRef<const S> K =
      kernels::khatri_rao(kernels::Matrices<S>(factors).first(views.size() - 1),
                          spares[views.size()], detail::Threads());
  kernels::multiply<S>({Y.data(), K.rows, factors.back().rows}, K,
                       detail::transpose_into(spares.back(), factors.back()));
  return Y;
}

/// Z[i, ..., j, ...] = X[i, ...] Y[j, ...] ... An Eigen vector counts as a tensor of order 1.
template <Viewable First, Viewable... Rest>
  requires(std::same_as<ScalarOf<First>, ScalarOf<Rest>> && ...)
Array<ScalarOf<First>> outer_product(const First& first, const Rest&... rest) {
  using S = ScalarOf<First>;
  Shape shape;
  std::vector<Array<S>> copies;
  std::vector<MatrixRef<const S>> operands;
  copies.reserve(1 + sizeof...(rest));
  const auto add = [&]<class T>(const T& x) {
    const Array<S>& entries = copies.emplace_back(const_view(x));
    operands.push_back({entries.data(), entries.size(), 1});
    if constexpr (detail::EigenVector<T>) {
      shape.push_back(entries.size());
    } else {
      for (const Index size : entries.shape()) shape.push_back(size);
    }
  };
  (add(first), ..., add(rest));
  Array<S> product(shape);
  if (product.size() > 0) kernels::outer_of_columns<S>(operands, 0, product.data());
  return product;
}

/// C[i, j] = <slice i of X, slice j of Y>, for slices along `mode`.
template <Viewable A, Viewable B>
  requires std::same_as<ScalarOf<A>, ScalarOf<B>>
Matrix<ScalarOf<A>> slicewise_dot(const A& X, const B& Y, int mode = 0) {
  using S = ScalarOf<A>;
  Array<S> compact;
  const TensorRef<const S> x = detail::without_gaps(const_view(X), compact);
  const TensorRef<const S> y = const_view(Y);
  if (mode < 0 || mode >= x.order() || x.size() == 0 || y.size() == 0 ||
      x.shape().with(mode, 1) != y.shape().with(mode, 1)) {
    detail::refuse("tensors of shapes ", x.shape(), " and ", y.shape(),
                   " have no matching slices along mode ", mode);
  }
  const auto unfolded = kernels::Unfolding<S>::along(x, mode);
  detail::MatrixBuffer<S> buffer;
  const MatrixRef<S> slices = buffer.resize(unfolded.fibres(), y.shape()[mode]);
  copy(y, TensorRef<S>(slices.data, y.shape(),
                       kernels::strides_with_slowest(y.shape(), x.strides(), mode)));
  Matrix<S> C(unfolded.length, slices.cols);
  detail::Sum sum;
  detail::assign(MatrixRef<S>{C.data(), C.rows(), C.cols()},
                 unfolded.transposed_times(slices, sum, detail::Threads()));
  return C;
}

}  // namespace btd
