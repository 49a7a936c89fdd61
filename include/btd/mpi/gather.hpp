#pragma once

#include <optional>
#include <vector>

#include "btd/core/team.hpp"
#include "btd/factorize.hpp"
#include "btd/kernels/mode_products.hpp"

namespace btd::detail {

/// The whole of a tensor, from each process's slab of it.
template <Real S>
class Gathered {
 public:
  Gathered(const TensorRef<const S>& own, const Slab& slab, Onto onto = Onto::all) {
    // With the shared mode slowest, the slabs follow one another.
    const Shape strides = kernels::strides_with_slowest(
        own.shape(), dense_strides(own.shape(), StorageOrder::column_major), slab.mode);
    std::vector<S> packed(static_cast<std::size_t>(own.size()));
    copy(own, TensorRef<S>(packed.data(), own.shape(), strides));
    values_ = slab.team->gather(std::span<const S>(packed), onto);
    view_ = {values_.data(), slab.whole_shape(own.shape()), strides};
  }
  Gathered(const Gathered&) = delete;
  Gathered& operator=(const Gathered&) = delete;
  ~Gathered() = default;

  /// Only on a process that it was gathered onto.
  [[nodiscard]] const TensorRef<S>& view() const { return view_; }

 private:
  std::vector<S> values_;
  TensorRef<S> view_;
};

/// On the first process, the model of the whole data. `data` is this process's slab of that.
template <Model M, Real S = M::Scalar>
std::optional<M> whole_model(const M& own, const DataRef<S>& data) {
  std::optional<M> whole;
  if (data.slab.team->rank() == 0)
    whole.emplace(blank_model<M, S>({nullptr, data.whole_shape(), data.storage()},
                                    own.ranks().for_any_shape()));
  const auto structure = M::subproblems(data, own.ranks().for_any_shape())->structure();
  for (const FactorLayout& layout : structure.layouts) {
    if (layout.slab.team != nullptr) {
      const Gathered<S> factor(own.factor(layout.id), layout.slab, Onto::first);
      if (whole) copy(factor.view(), whole->factor(layout.id));
    } else if (whole) {
      copy(own.factor(layout.id), whole->factor(layout.id));
    }
  }
  return whole;
}

}  // namespace btd::detail
