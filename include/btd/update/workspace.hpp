#pragma once

#include <functional>
#include <vector>

#include "btd/core/random.hpp"
#include "btd/objectives/least_squares.hpp"
#include "btd/update/local_model.hpp"
#include "btd/update/tile.hpp"

namespace btd {

/// The state that a pipeline acts on: the factors with their caches, constraints and history, and
/// the means to take back an iteration.
template <Real S>
class Workspace : public LeastSquares<S> {
 public:
  using State = FactorState<S>;

  Workspace(Subproblems<S>& model, detail::Threads threads, std::uint64_t seed)
      : LeastSquares<S>(model, threads), states_(model.structure().layouts.size()), random_(seed) {}

  [[nodiscard]] int size() const { return this->factors().size(); }
  [[nodiscard]] int index_of(FactorId id) const { return this->factors().index_of(id); }
  [[nodiscard]] const FactorLayout& layout(int f) const { return this->factors().layout(f); }
  [[nodiscard]] MatrixRef<S> matrix(int f) const { return this->factors().value(f); }
  State& state(int f) { return detail::at(states_, f); }
  [[nodiscard]] const State& state(int f) const { return detail::at(states_, f); }
  Random& random() { return random_; }

  /// Null while the objective is plain least squares.
  [[nodiscard]] LocalModel<S>* local_model() const { return local_; }
  void use_objective(LocalModel<S>* local) { local_ = local; }
  LeastSquares<S>& least_squares() { return *this; }

  /// These answer for the objective in use, as LeastSquares does for its own.
  [[gnu::noinline]] Gram<S>& gram(int f) {
    return local_ != nullptr ? local_->gram(f) : least_squares().gram(f);
  }
  [[gnu::noinline]] MatrixRef<S> product(int f) {
    return local_ != nullptr ? local_->product(f) : least_squares().product(f);
  }
  MatrixRef<S> descent(int f) {
    return local_ != nullptr ? local_->descent(f) : least_squares().descent(f);
  }
  [[gnu::noinline]] ObjectiveValue value() {
    return local_ != nullptr ? local_->value() : least_squares().value();
  }
  ObjectiveValue exact_value() {
    return local_ != nullptr ? local_->exact_value() : least_squares().exact_value();
  }

  /// An objective's value on the scale of a squared relative error.
  [[nodiscard]] double relative(double value) const {
    const double reference = local_ != nullptr ? local_->reference() : this->squared_data_norm();
    return 2 * value / (reference > 0 ? reference : 1);
  }

  /// An objective's value in the units of the data.
  [[nodiscard]] double in_data_units(double value) const {
    const int degree = local_ != nullptr ? local_->degree() : 2;
    return value * (degree > 0 ? data_unit() : 1) * (degree > 1 ? data_unit() : 1);
  }

  [[nodiscard]] Index free_components(int f) const {
    return layout(f).components() - this->frozen(f);
  }
  /// The components of a factor that may change.
  [[nodiscard]] MatrixRef<S> free_part(int f) const {
    return matrix(f).middle_cols(this->frozen(f), free_components(f));
  }

  /// The true data is this many times the data being fitted.
  [[nodiscard]] double data_unit() const {
    return 1 / static_cast<double>(this->true_data().scale);
  }
  /// A factor's true G is this many times the one being used.
  [[nodiscard]] double curvature_unit(int f) const {
    return in_data_units(1 / state(f).unit) / state(f).unit;
  }

  /// Forgets what the steps of an earlier pipeline registered.
  void unbind() {
    rescalings_.clear();
    for (State& entry : states_) {
      entry.constraints.clear();
      entry.histories.clear();
      entry.has_block = entry.minimized = false;
    }
  }

  /// Registers a factor's constraint, so that the start and every iterate satisfy it.
  ConstraintTraits require(int f, const AnyConstraint<S>& constraint) {
    const ConstraintTraits found = constraint.traits(layout(f).shape);
    if (this->frozen(f) > 0 && found.coupled.contains(layout(f).component_mode)) {
      detail::refuse(layout(f).id, " has frozen components, but its constraint, ",
                     constraint.name(), ", ties them to the free ones");
    }
    state(f).constraints.push_back(constraint);

    return found;
  }

  /// Whether `holds(traits)` for each of a factor's constraints.
  template <std::predicate<const ConstraintTraits&> Holds>
  [[nodiscard]] bool all_constraints(int f, Holds holds) const {
    bool all = true;
    for (const auto& constraint : state(f).constraints) {
      all = all && std::invoke(holds, constraint.traits(layout(f).shape));
    }
    return all;
  }

  /// Whether the factor stays feasible when scaled as a whole.
  [[nodiscard, gnu::noinline]] bool is_cone(int f) const {
    return all_constraints(f, [](const ConstraintTraits& traits) { return traits.cone; });
  }

  /// Whether the slices along the mode are constrained each on its own.
  [[nodiscard, gnu::noinline]] bool is_separable(FactorMode where) const {
    return all_constraints(where.factor, [&](const ConstraintTraits& traits) {
      return !traits.coupled.contains(where.mode);
    });
  }

  /// Whether each slice along the mode can take any positive scale and stay feasible.
  [[nodiscard]] bool scale_is_free(FactorMode where) const {
    return this->frozen(where.factor) == 0 && is_cone(where.factor) && is_separable(where);
  }

  [[nodiscard]] bool takes_negatives(int f) const {
    return all_constraints(f,
                           [](const ConstraintTraits& traits) { return traits.bounds.lower < 0; });
  }

  /// Whether the factor's steps must apply soft thresholds.
  [[nodiscard]] bool is_shrunk(int f) const {
    return local_ != nullptr && local_->has_l1_penalty(f) && takes_negatives(f);
  }

  /// Applies a factor's constraints to some of its components, or to a copy of them.
  [[gnu::noinline]] void project(int f, MatrixRef<S> components,
                                 const S* step_sizes = nullptr) const {
    for (const auto& constraint : state(f).constraints) {
      detail::project_after_step(constraint, layout(f), components, step_sizes);
    }
  }

  std::vector<Rescaling<S>>& rescalings() { return rescalings_; }

  /// Adds a History to a factor's state, and returns its index there.
  Index add_history(int f) {
    History<S>& history = state(f).histories.emplace_back();
    history.value.resize(layout(f).rows(), layout(f).components());
    detail::fill(history.curvature.resize(free_components(f), 1), 0);
    return std::ssize(state(f).histories) - 1;
  }

  [[gnu::noinline]] void forget_histories() {
    for (State& entry : states_) {
      for (History<S>& history : entry.histories) history.known = false;
    }
  }

  /// Starts an iteration. In a `cautious` one, steps take no risk.
  void begin_iteration(bool cautious) {
    for (State& entry : states_) entry.saved = false;
    if (cautious) forget_histories();
    speculative_ = false;
  }

  /// A step that may raise the objective says so. If it does rise, the iteration is taken back and
  /// run again with every History forgotten.
  void speculate() { speculative_ = true; }
  [[nodiscard]] bool speculative() const { return speculative_; }

  /// Makes room to save a factor; false if this iteration has already saved it.
  bool begin_saving(int f) {
    state(f).before.resize(layout(f).rows(), layout(f).components());
    return !std::exchange(state(f).saved, true);
  }

  /// Call before writing to a factor outside a block.
  void save(int f) {
    if (begin_saving(f)) detail::assign(state(f).before.ref(), matrix(f));
  }

  /// Projects whatever the pipeline's order left outside its constraint.
  void end_iteration() {
    for (int f = 0; f < size(); ++f) {
      if (std::exchange(state(f).feasible, true) || state(f).constraints.empty()) continue;
      project(f, free_part(f), state(f).take_metric());
      this->changed(f);
    }
  }

  [[gnu::noinline]] void take_back_iteration() {
    for (int f = 0; f < size(); ++f) {
      if (!std::exchange(state(f).saved, false)) continue;
      this->factors().swap_value(f, state(f).before);
      this->changed(f);
    }
  }

  /// All that the next iteration takes from earlier ones, but for the factors themselves.
  void transfer(detail::Archive& archive) {
    least_squares().transfer(archive);
    archive.numbers(random_.state());
    for (State& entry : states_) {
      for (History<S>& history : entry.histories) {
        archive.numbers(history.known, history.t);
        if (!history.known) continue;
        archive.entries(history.value.ref());
        archive.entries(history.curvature.ref());
      }
    }
    for (Rescaling<S>& rescaling : rescalings_) {
      const std::uint64_t version = this->factors().version(rescaling.from.factor);
      bool is_met = rescaling.version == version;
      archive.numbers(is_met);
      if (is_met) rescaling.version = version;
    }
    if (local_ != nullptr) local_->transfer(archive);
  }

 private:
  std::vector<State> states_;
  std::vector<Rescaling<S>> rescalings_;
  Random random_;
  LocalModel<S>* local_ = nullptr;
  bool speculative_ = false;
};

}  // namespace btd
