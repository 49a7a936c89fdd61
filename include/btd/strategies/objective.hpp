#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "btd/core/stored_tensor.hpp"
#include "btd/objectives/losses.hpp"
#include "btd/solve/sparse_input.hpp"
#include "btd/strategies/least_squares_start.hpp"
#include "btd/strategies/retries.hpp"
#include "btd/update/general_objective.hpp"

namespace btd {

/// An Eigen::SparseMatrix, a Map of one, or a SparseTensor.
template <class T>
concept Sparse = detail::EigenSparse<T> || std::same_as<T, SparseTensor<typename T::Scalar>>;

/// Data, with what to minimize on it. Pass it to `factorize` in place of the data. Like
/// `factorize`, it reads the data and the weights in place, so they must outlive it.
template <Real S, int Order = Eigen::Dynamic>
class Objective {
 public:
  using Scalar = S;
  static constexpr int order = Order;

  template <Viewable Data>
  explicit Objective(const Data& Y) : data_(const_view(Y)) {}

  explicit Objective(const StoredTensor<S>& Y) : data_(Y.entries()) {}

  template <Sparse Data>
  explicit Objective(const Data& Y) {
    if constexpr (detail::EigenSparse<Data>) {
      data_ = TensorRef<const S>(nullptr, {Y.rows(), Y.cols()});
    } else {
      data_ = TensorRef<const S>(nullptr, Y.shape());
    }
    detail::require_sparse_shape(shape());
    state_sparse_ = [&Y, sizes = shape()](bool flattens, detail::Threads threads, Terms& terms) {
      return detail::state_sparse(Y, sizes, flattens, threads, terms);
    };
  }

  /// In place of least squares. A loss whose domain starts at 0 makes every factor nonnegative.
  template <Loss L>
  [[nodiscard]] Objective with_loss(const L& loss) const {
    Objective changed = generalized();
    changed.loss_ = std::is_same_v<L, losses::L2> ? nullptr : detail::hold_loss<S>(loss);
    return changed;
  }

  /// Leaves out the entries that are NaN.
  [[nodiscard]] Objective with_nan_missing() const {
    Objective changed = weighable();
    changed.nan_is_missing_ = true;
    return changed;
  }

  /// Leaves out the entries where `observed` is false or 0, whatever they hold. It is an Eigen
  /// matrix or tensor of any type, or anything viewable, and is copied.
  template <class Mask>
    requires Viewable<Mask> || requires(const Mask& mask) { mask.template cast<S>(); }
  [[nodiscard]] Objective with_mask(const Mask& observed) const {
    if constexpr (Viewable<Mask>) {
      Objective changed = weighable();
      require_data_shaped("mask", const_view(observed).shape());
      changed.mask_ = std::make_shared<const Array<S>>(const_view(observed), data_.storage());
      return changed;
    } else if constexpr (requires { Mask::RowsAtCompileTime; }) {
      return with_mask(observed.template cast<S>().eval());
    } else {
      using Traits = Eigen::internal::traits<Mask>;
      return with_mask(
          Eigen::Tensor<S, Traits::NumDimensions, Traits::Layout>(observed.template cast<S>()));
    }
  }

  /// Multiplies each entry's loss by a weight. One of weight 0 is missing.
  template <Viewable Weights>
    requires std::same_as<ScalarOf<Weights>, S>
  [[nodiscard]] Objective with_weights(const Weights& weights) const {
    Objective changed = weighable();
    require_data_shaped("weights", const_view(weights).shape());
    changed.weights_ = const_view(weights);
    return changed;
  }

  /// Adds to the penalties so far.
  [[nodiscard]] Objective with_penalty(FactorId factor, const Penalty& penalty) const {
    Objective changed = generalized();
    changed.penalties_.push_back({factor, penalty});
    return changed;
  }

  [[nodiscard]] const Shape& shape() const { return data_.shape(); }
  [[nodiscard]] bool is_sparse() const { return static_cast<bool>(state_sparse_); }

  /// For the library: checks the data, and puts it and the terms in a task.
  void state(detail::Task<S>& task) const;

  /// For the library. Of sparse data, it gives only the shape.
  [[nodiscard]] const detail::DataRef<S>& entries() const { return data_; }

  /// For btd/mpi/: this data as a slab. `share` readies a task on it, given a description of the
  /// objective.
  using Share = void (*)(detail::Task<S>&, const std::string&);
  [[nodiscard]] Objective shared(const detail::Slab& slab, std::shared_ptr<const detail::Team> team,
                                 Share share) const {
    Objective changed = *this;
    changed.data_.slab = slab;
    changed.team_ = std::move(team);
    changed.share_ = share;
    return changed;
  }

 private:
  using Terms = detail::ObjectiveTerms<S>;

  [[nodiscard]] Objective generalized() const {
    Objective changed = *this;
    changed.localize_ = &detail::general_objective<S>;
    changed.first_fit_ = &detail::least_squares_start<S>;
    return changed;
  }

  [[nodiscard]] Objective weighable() const {
    if (is_sparse())
      detail::refuse(
          "sparse data cannot have missing entries or weights: what it does not list is zero");
    Objective changed = generalized();
    changed.squares_ = detail::hold_loss<S>(l2_loss);
    changed.retry_ = &detail::retry_runaway<S>;
    return changed;
  }

  void require_data_shaped(const char* what, const Shape& found) const {
    detail::check_together(team_.get(), [&] {
      if (found != shape())
        detail::refuse("the shape of the ", what, " is ", found, ", but the data's is ", shape());
    });
  }

  [[nodiscard]] std::string description() const {
    return detail::text(loss_ ? loss_->traits().name : "", squares_ != nullptr, weights_ || mask_,
                        nan_is_missing_, detail::describe(penalties_));
  }

  void state_dense(Terms& terms) const {
    terms.observed = {detail::without_gaps<S>(data_, terms.own_observed), data_.decoder,
                      data_.slab};
    const StorageOrder storage = terms.observed.storage();
    if (weights_ && !mask_ && weights_->is_dense(storage)) {
      terms.weights = weights_->data();
    } else if (weights_ || mask_) {
      terms.own_weights = Array<S>(weights_ ? *weights_ : mask_->view(), storage);
      S* const weights = terms.own_weights.data();
      for (Index k = 0; mask_ && k < mask_->size(); ++k) {
        if (!weights_ && !std::isnan(weights[k])) weights[k] = 1;
        if (mask_->data()[k] == 0) weights[k] = 0;
      }
      terms.weights = weights;
    }
    if (!loss_ && !squares_) return;
    detail::survey_dense(terms, (loss_ ? loss_ : squares_)->traits(), nan_is_missing_);
    if (!loss_ && (terms.missing > 0 || terms.weights != nullptr)) terms.loss = squares_;
  }

  detail::DataRef<S> data_;  ///< It may have gaps.
  std::shared_ptr<const detail::Team> team_;
  Share share_ = nullptr;
  std::function<detail::Magnitude(bool, detail::Threads, Terms&)> state_sparse_;
  std::optional<TensorRef<const S>> weights_;
  std::shared_ptr<const Array<S>> mask_;
  std::shared_ptr<const detail::AnyLoss<S>> loss_;
  std::shared_ptr<const detail::AnyLoss<S>> squares_;  ///< For entries that do not count alike.
  std::vector<FactorPenalty> penalties_;
  decltype(Terms::localize) localize_ = nullptr;
  decltype(detail::Task<S>::first_fit) first_fit_ = nullptr;
  decltype(detail::Task<S>::retry) retry_ = nullptr;
  bool nan_is_missing_ = false;
};

template <Viewable Data>
Objective(const Data&) -> Objective<ScalarOf<Data>, order_of<Data>>;
template <Real S>
Objective(const StoredTensor<S>&) -> Objective<S>;

template <Sparse Data>
Objective(const Data&)
    -> Objective<typename Data::Scalar, detail::EigenSparse<Data> ? 2 : Eigen::Dynamic>;

template <Real S, int Order>
void Objective<S, Order>::state(detail::Task<S>& task) const {
  const auto terms = std::make_shared<Terms>(Terms{loss_, penalties_, localize_});
  task.data = data_;
  if (share_ != nullptr) share_(task, description());
  if (is_sparse()) {
    if (loss_ && !loss_->traits().linear_at_zero) {
      detail::refuse("sparse data takes least squares or the kl loss, not ", loss_->traits().name,
                     ": make it dense");
    }
    task.magnitude = state_sparse_(task.subproblems(data_, 1)->structure().flattens(),
                                   detail::Threads(task.options.threads), *terms);
  } else {
    state_dense(*terms);
    task.data = terms->for_starts();
  }
  if (!terms->loss && penalties_.empty()) terms->localize = nullptr;
  if (loss_ && loss_->traits().domain.lower >= 0) task.constraints.keep_nonnegative();
  // The most extreme fibres are those with the worst outliers.
  task.avoids_extremes = loss_ && loss_->traits().robust;
  task.first_fit = first_fit_;
  task.retry = retry_;
  task.terms = terms;
}

/// What `factorize` takes: dense data, sparse data, or an Objective.
template <class T>
concept Input = Viewable<T> || requires(const T& Y) { Objective(Y); };

template <Input T>
using ObjectiveFor = decltype(Objective(std::declval<const T&>()));

template <Input T>
using InputScalar = ObjectiveFor<T>::Scalar;

namespace detail {

template <Input T>
Shape shape_of(const T& Y) {
  if constexpr (Viewable<T>) {
    return const_view(Y).shape();
  } else {
    return Objective(Y).shape();
  }
}

}  // namespace detail

}  // namespace btd
