#pragma once

#include <memory>
#include <utility>

#include "btd/models/model.hpp"

namespace btd::detail {

/// The Subproblems of a user's model, from its `gram`, `data_product` and `full`.
template <StatesSubproblems M, Real S = M::Scalar>
class StatedSubproblems final : public Subproblems<S> {
 public:
  StatedSubproblems(M model, const TensorRef<const S>& data)
      : Subproblems<S>(describe(model), data), model_(std::move(model)) {}

  void gram(int factor, FactorSet<S>& factors, Gram<S>& G) override {
    const Index count = factors.layout(factor).components();
    receive(current(factors).gram(factors.layout(factor).id), "gram",
            gram_.resize(count, count).tensor(), 1);
    G.set(0, gram_.ref());
  }

  void product(int factor, FactorSet<S>& factors, MatrixRef<S> out) override {
    const FactorLayout& layout = factors.layout(factor);
    receive(current(factors).data_product(layout.id, this->data().values), "data_product",
            layout.tensor_of(out), this->data().scale);
  }

  double squared_residual(FactorSet<S>& factors) override {
    const TensorRef<const S>& data = this->data().values;
    const MatrixRef<S> model = full_.resize(data.size(), 1);
    receive(current(factors).full(), "full", TensorRef<S>(model.data, data.shape(), data.strides()),
            1);
    return kernels::squared_distance<S>({data.data(), data.size(), 1}, model, this->data().scale);
  }

 private:
  static Subproblems<S>::Structure describe(M& model) {
    typename Subproblems<S>::Structure structure;
    for (const FactorId id : model.factor_ids()) {
      const Shape shape = TensorRef<S>(model.factor(id)).shape();
      if (shape.count() == 0 || (!id.is_core() && shape.order() != 2)) {
        refuse("the model's ", id, " has shape ", shape,
               ", but no factor may be empty, and all but the core must be matrices");
      }
      structure.layouts.push_back(id.is_core()
                                      ? FactorLayout::tensor(id, shape, StorageOrder::column_major)
                                      : FactorLayout::matrix(id, shape[0], shape[1]));
    }
    if (structure.layouts.empty()) refuse("the model has no factors");
    return structure;
  }

  template <Viewable From, Real To>
  static void receive(const From& from, const char* method, const TensorRef<To>& to, double scale) {
    if (const_view(from).shape() != to.shape()) {
      refuse("the model's ", method, "() returned shape ", const_view(from).shape(), ", not ",
             to.shape());
    }
    copy(const_view(from), to, scale);
  }

  const M& current(const FactorSet<S>& factors) {
    for (int f = 0; f < factors.size(); ++f) {
      copy(factors.tensor(f), TensorRef<S>(model_.factor(factors.layout(f).id)));
    }
    return model_;
  }

  M model_;
  MatrixBuffer<double> gram_;
  MatrixBuffer<S> full_;
};

template <Model M, Real S = M::Scalar>
std::unique_ptr<Subproblems<S>> subproblems_of(const DataRef<S>& data, const Ranks& ranks) {
  if constexpr (BringsSubproblems<M>) {
    return M::subproblems(data, ranks);
  } else {
    return std::make_unique<StatedSubproblems<M>>(M(data.shape(), ranks), data);
  }
}

}  // namespace btd::detail
