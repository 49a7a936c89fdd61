#pragma once

#include <array>
#include <cstdint>

#include "btd/kernels/unfolding.hpp"

namespace btd::kernels {

/// The strides of a tensor without gaps whose `mode` is slowest, and whose other modes lie in the
/// order that `like` gives them. As a matrix, it has a row per fibre of Unfolding::along(mode).
inline Shape strides_with_slowest(const Shape& shape, const Shape& like, int mode) {
  Shape strides = shape;
  Index stride = 1;
  for (const Index listed : detail::modes_by_stride(like)) {
    const int other = static_cast<int>(listed);
    if (other == mode) continue;
    strides[other] = stride;
    stride *= shape[other];
  }
  return strides.with(mode, stride);
}

/// A chain of products X x_m F'. Each moves its mode to the slowest place, which makes it a single
/// matrix product. A chain that starts like the last one reuses those results.
template <Real S>
class ModeProducts {
 public:
  /// Starts a chain from scale * tensor, which has no gaps. Call `forget` if it has changed.
  /// If the tensor is sparse, `first` is its unfolding along the first mode to be contracted.
  void start(const detail::DataRef<S>& tensor, S scale = 1, const Unfolding<S>& first = {}) {
    result_ = tensor;
    first_ = first;
    scale_ = scale;
    depth_ = 0;
  }

  void forget() { known_ = 0; }

  /// Contracts `mode` with the rows of F. Equal nonzero versions stand for equal matrices.
  void contract(int mode, MatrixIn<S> F, detail::Threads threads, std::uint64_t version = 0) {
    Stage& stage = detail::at(stages_, depth_++);
    const Shape shape = result_.shape().with(mode, F.cols);
    if (depth_ > known_ || version == 0 || stage.version != version) {
      const auto Y = depth_ == 1 && first_.sparse != nullptr
                         ? first_
                         : Unfolding<S>::along(result_, mode, scale_);
      Y.times(F, stage.values.resize(Y.fibres(), F.cols), threads);
      stage.version = version;
      known_ = depth_;
    }
    result_ = {
        {stage.values.ref().data, shape, strides_with_slowest(shape, result_.strides(), mode)},
        {},
        result_.slab.mode != mode ? result_.slab : detail::Slab{}};
    scale_ = 1;
  }

  /// Contracting the mode that a team shares leaves each process a term of the result. This adds
  /// them up.
  void add_over(const detail::Team* team) {
    detail::total(team, detail::at(stages_, depth_ - 1).values.ref());
  }

  /// X x_mode A
  void expand(int mode, MatrixIn<S> A, detail::Threads threads) {
    contract(mode, detail::transpose_into(transposed_, A), threads);
  }

  [[nodiscard]] const detail::DataRef<S>& result() const { return result_; }

 private:
  struct Stage {
    detail::MatrixBuffer<S> values;
    std::uint64_t version = 0;
  };

  std::array<Stage, max_order> stages_;
  detail::MatrixBuffer<S> transposed_;
  detail::DataRef<S> result_;
  Unfolding<S> first_;
  S scale_ = 1;
  int depth_ = 0;
  int known_ = 0;
};

}  // namespace btd::kernels
