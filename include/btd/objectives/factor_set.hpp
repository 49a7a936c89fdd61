#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "btd/core/archive.hpp"
#include "btd/core/parallel.hpp"
#include "btd/kernels/unfolding.hpp"
#include "btd/objectives/factor_layout.hpp"

namespace btd {

/// On one process. A fit holds several copies of each factor.
inline constexpr Index max_factor_entries = 4'000'000'000;

/// The factors being fitted, with what is derived from each one alone.
template <Real S>
class FactorSet {
 public:
  FactorSet(const std::vector<FactorLayout>& layouts, detail::Threads threads)
      : factors_(layouts.size()), threads_(threads) {
    for (int f = 0; f < size(); ++f) {
      const FactorLayout& layout = factor(f).layout = detail::at(layouts, f);
      if (static_cast<double>(layout.rows()) * static_cast<double>(layout.components()) >
          max_factor_entries) {
        detail::refuse(layout.id, " would have ", layout.shape,
                       " entries, but the limit for a factor is ", max_factor_entries,
                       ": lower the rank");
      }
      factor(f).value.resize(layout.rows(), layout.components());
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(factors_.size()); }
  [[nodiscard]] detail::Threads threads() const { return threads_; }
  [[nodiscard]] const FactorLayout& layout(int f) const { return factor(f).layout; }
  [[nodiscard]] MatrixRef<S> value(int f) const { return factor(f).value.ref(); }
  [[nodiscard]] TensorRef<S> tensor(int f) const { return layout(f).tensor_of(value(f)); }

  [[nodiscard]] int index_of(FactorId id) const {
    std::string names;
    for (int f = 0; f < size(); ++f) {
      if (layout(f).id == id) return f;
    }
    for (int f = 0; f < size(); ++f) names += (f > 0 ? ", " : "") + layout(f).id.name();
    detail::refuse("the model has no factor ", id, ": its factors are ", names);
  }

  /// Rises whenever a factor changes, and is never the same for two factors or two values.
  [[nodiscard]] std::uint64_t version(int f) const { return factor(f).version; }
  [[nodiscard]] std::uint64_t latest_version() const { return clock_; }
  void touch(int f) { factor(f).version = ++clock_; }
  void swap_value(int f, detail::MatrixBuffer<S>& other) { std::swap(factor(f).value, other); }

  /// For a sum over the data whose total is used before the next one starts.
  detail::Sum& sum() { return data_sum_; }

  /// X' X
  [[gnu::noinline]] MatrixRef<const double> self_gram(int f) {
    if (factor(f).self_gram_version != version(f)) {
      const MatrixRef<const S> X = value(f);
      add_up_self_gram(f, as_unfolding(X).transposed_times(X, sum_, threads_));
    }
    return factor(f).self_gram.ref();
  }

  /// From X' X of this process's rows.
  void add_up_self_gram(int f, MatrixRef<double> share) {
    set_self_gram(f, detail::total(layout(f).slab.team, share));
  }

  void set_self_gram(int f, MatrixRef<const double> gram) {
    detail::assign(factor(f).self_gram.resize(gram.rows, gram.cols), gram);
    factor(f).self_gram_version = version(f);
  }

  /// Where the data was compressed along the factor's rows: the orthonormal basis U. Else empty.
  [[nodiscard]] MatrixRef<const S> basis(int f) const { return factor(f).basis; }
  void set_basis(int f, MatrixRef<const S> basis) {
    factor(f).basis = basis;
    touch(f);
  }

  /// The factor as the data sees it: U' X under compression, and else X.
  [[gnu::noinline]] MatrixRef<const S> operand(int f) {
    Factor& entry = factor(f);
    if (entry.basis.data == nullptr) return value(f);
    if (entry.reduced_version != entry.version) {
      kernels::multiply_transposed(entry.reduced.resize(entry.basis.cols, value(f).cols),
                                   entry.basis, value(f));
      detail::total(entry.layout.slab.team, entry.reduced.ref());
      entry.reduced_version = entry.version;
    }
    return entry.reduced.ref();
  }

  /// X' X as it was summed, since another order of summing would give other bits.
  void transfer_self_gram(detail::Archive& archive, int f) {
    bool known = factor(f).self_gram_version == version(f);
    archive.numbers(known);
    if (!known) return;
    archive.entries(factor(f).self_gram.resize(value(f).cols, value(f).cols));
    factor(f).self_gram_version = version(f);
  }

  /// A matrix without gaps, as the unfolding whose fibres are its rows.
  static kernels::Unfolding<S> as_unfolding(MatrixRef<const S> X) {
    return {X.data, X.rows, X.cols, 1};
  }

 private:
  struct Factor {
    FactorLayout layout;
    detail::MatrixBuffer<S> value;
    detail::MatrixBuffer<double> self_gram;
    detail::MatrixBuffer<S> reduced;
    MatrixRef<const S> basis;
    std::uint64_t version = 1;
    std::uint64_t self_gram_version = 0;
    std::uint64_t reduced_version = 0;
  };

  Factor& factor(int f) { return detail::at(factors_, f); }
  [[nodiscard]] const Factor& factor(int f) const { return detail::at(factors_, f); }

  std::vector<Factor> factors_;
  detail::Threads threads_;
  detail::Sum sum_;
  detail::Sum data_sum_;
  std::uint64_t clock_ = 1;
};

}  // namespace btd
