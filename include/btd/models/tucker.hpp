#pragma once

#include <memory>
#include <vector>

#include "btd/models/mode_matrices.hpp"
#include "btd/models/products.hpp"
#include "btd/models/ranks.hpp"
#include "btd/models/tucker_subproblems.hpp"

namespace btd {

/// Y = B x_0 A_0 x_1 A_1 ...: a core, and a matrix for each mode.
template <Real S, int Order = Eigen::Dynamic>
class Tucker : public detail::ModeMatrices<S> {
 public:
  /// Zero factors for data of this shape. A single rank serves every mode.
  Tucker(const Shape& shape, const Ranks& ranks)
      : detail::ModeMatrices<S>(shape, ranks.per_mode(shape)),
        core_(zero_tensor<S, Order>(ranks.per_mode(shape))) {}

  /// B, R_0 x R_1 x ...
  Tensor<S, Order>& core() { return core_; }
  [[nodiscard]] const Tensor<S, Order>& core() const { return core_; }

  [[nodiscard]] Ranks ranks() const { return view(core_).shape(); }

  [[nodiscard]] std::vector<FactorId> factor_ids() const {
    std::vector<FactorId> ids = this->matrix_ids();
    ids.insert(ids.begin(), btd::core);
    return ids;
  }
  TensorRef<S> factor(FactorId id) {
    return id.is_core() ? view(core_) : view(this->matrix(id.mode()));
  }
  [[nodiscard]] TensorRef<const S> factor(FactorId id) const {
    return id.is_core() ? view(core_) : view(this->matrix(id.mode()));
  }

  [[nodiscard]] S entry(const Shape& position) const {
    detail::require_position(position, this->shape());
    std::vector<TensorRef<const S>> lines = detail::views_of(this->matrices());
    for (int d = 0; d < this->order(); ++d) {
      detail::at(lines, d) = detail::at(lines, d).slice(0, position[d]);
    }
    return *tucker_product(core_, lines).data();
  }

  [[nodiscard]] Tensor<S, Order> full() const { return tucker_product(core_, this->matrices()); }

  /// The rank-one terms, which add up to `full()`: one per entry of the core, in column-major
  /// order.
  [[nodiscard]] Index terms() const { return view(core_).size(); }
  [[nodiscard]] Tensor<S, Order> term(Index k) const {
    detail::require_position({k}, {terms()});
    const TensorRef<const S> B = view(core_);
    Shape position;
    for (int d = 0; d < B.order(); ++d) position.push_back(k / B.strides()[d] % B.shape()[d]);
    const TensorRef<const S> weight(B.data() + k, Shape::filled(B.order(), 1));
    return detail::times_along_modes<Order>(weight, 0, this->columns_at(position));
  }

  static std::unique_ptr<Subproblems<S>> subproblems(const detail::DataRef<S>& data,
                                                     const Ranks& ranks) {
    return std::make_unique<detail::TuckerSubproblems<S>>(data, ranks.per_mode(data.whole_shape()));
  }

 private:
  Tensor<S, Order> core_;
};

}  // namespace btd
