#pragma once

#include <algorithm>
#include <vector>

#include "btd/kernels/mode_products.hpp"
#include "btd/kernels/subspace.hpp"
#include "btd/solve/random_fill.hpp"

namespace btd::detail {

/// The data projected, along some modes, on a few of its leading singular vectors. The factors keep
/// their full size and their constraints; only the passes over the data shrink.
template <Real S>
class CompressedData {
 public:
  /// Compresses enough for fits of at least this rank to share the result.
  explicit CompressedData(Index least_rank = 0) : least_rank_(least_rank) {}

  /// Puts compressed data in the place of the workspace's, if that pays or is `forced`.
  void substitute(Workspace<S>& workspace, bool forced) {
    if (!std::exchange(planned_, true)) compress(workspace, plan(workspace, forced));
    if (!bases_.empty())
      workspace.use_data({chain_.result(), workspace.true_data().scale / scale_}, bases_);
  }

 private:
  /// Each mode is compressed in what the longer ones have left, so only the first reads the true
  /// data.
  [[gnu::cold]] void compress(Workspace<S>& workspace, const Shape& sizes) {
    const ScaledData<S>& data = workspace.true_data();
    const Shape shape = data.values.whole_shape();
    if (sizes == shape) return;
    bases_.resize(static_cast<std::size_t>(workspace.size()));
    const Threads threads = workspace.factors().threads();
    scale_ = data.scale;
    bool first = true;
    for (const Index listed : longest_first(shape)) {
      const int mode = static_cast<int>(listed);
      if (sizes[mode] == shape[mode]) continue;
      const int f = at(workspace.model().structure().factor_of_mode, mode);
      const auto Y = first ? data.along(mode) : kernels::Unfolding<S>::along(chain_.result(), mode);
      if (std::exchange(first, false)) chain_.start(data.values, data.scale, Y);
      const MatrixRef<S> U = at(bases_, f).resize(Y.length, sizes[mode]);
      fill_at_random(workspace.layout(f), U, Random(workspace.random().bits()), true);
      kernels::SubspaceIteration<S> iteration(Y, threads);
      mix_in_fibres(workspace, mode, Y, U);
      // One pass is enough where the spectrum falls steeply after the rank.
      const Index rank = std::min(rank_of(workspace, f), U.cols);
      iteration.refine(U);
      const bool is_steep = iteration.growth(rank - 1) > 30 * iteration.growth(U.cols - 1);
      // Where it is flat, no subspace holds much, and passes are better spent on the fit itself.
      double held = 0;
      for (Index c = 0; c < U.cols; ++c) held += iteration.growth(c);
      if (!is_steep && held > 0.05 * data.squared_norm) iteration.refine(U);
      chain_.contract(mode, U, threads);
      chain_.add_over(Y.shares_length);
    }
  }

  /// Sums of a few fibres already lean towards the leading singular vectors, which spares a pass.
  /// What stays of the random columns covers the directions that these fibres miss.
  [[gnu::cold]] void mix_in_fibres(Workspace<S>& workspace, int mode,
                                   const kernels::Unfolding<S>& Y, MatrixRef<S> U) const {
    constexpr Index draws = 4;
    std::vector<Index> drawn(static_cast<std::size_t>(draws * U.cols));
    for (Index& fibre : drawn) fibre = random_fibre(workspace, mode);
    MatrixBuffer<S> buffer;
    const MatrixRef<S> fibres = buffer.resize(U.rows, draws * U.cols);
    if (Y.shares_fibres == nullptr) Y.copy_fibres(drawn, fibres);
    for (Index c = 0; c < fibres.cols && Y.shares_fibres != nullptr; ++c) {
      at(drawn, c) >= 0 ? Y.copy_fibres({&at(drawn, c), 1}, fibres.col(c)) : fill(fibres.col(c), 0);
    }
    total(Y.shares_fibres, fibres);
    for (Index c = 0; c < U.cols; ++c) {
      const MatrixRef<S> sum = fibres.col(draws * c);
      for (Index k = 1; k < draws; ++k) kernels::add_multiple(sum, 1, fibres.col(draws * c + k));
      const double wanted = total(Y.shares_length, kernels::squared_norm<S>(U.col(c)));
      const double weight =
          std::sqrt(wanted / total(Y.shares_length, kernels::squared_norm<S>(sum)));
      if (std::isnormal(static_cast<S>(weight))) kernels::combine(0.01, U.col(c), weight, sum);
    }
  }

  /// The same fibre in any storage order; -1 if it lies in another process's slab.
  Index random_fibre(Workspace<S>& workspace, int mode) const {
    const DataRef<S>& data = chain_.result();
    const Shape strides = kernels::strides_with_slowest(data.shape(), data.strides(), mode);
    Index fibre = 0;
    bool is_here = true;
    for (int other = 0; other < data.order(); ++other) {
      const FactorLayout& layout =
          workspace.layout(at(workspace.model().structure().factor_of_mode, other));
      Index row = 0;
      for (int d = 0; d < layout.shape.order() && other != mode; ++d) {
        if (d == layout.component_mode) continue;
        Index index = workspace.random().below(layout.slab.whole_shape(layout.shape)[d]);
        if (data.slab.team != nullptr && layout.slab.cuts({d})) {
          index -= layout.slab.first;
          is_here = is_here && 0 <= index && index < layout.shape[d];
        }
        row += index * layout.strides[d];
      }
      fibre += row % data.shape()[other] * strides[other];
    }
    return is_here ? fibre : -1;
  }

  [[nodiscard]] Index rank_of(const Workspace<S>& workspace, int f) const {
    return std::max(workspace.layout(f).components(), least_rank_);
  }

  /// The size that each mode is worth shrinking to. Unless `forced`, that is the data's own shape
  /// where compression would not pay.
  [[gnu::cold]] Shape plan(const Workspace<S>& workspace, bool forced) const {
    const auto& structure = workspace.model().structure();
    Shape sizes = workspace.true_data().values.whole_shape();
    int free_factors = 0;
    for (int f = 0; f < workspace.size(); ++f)
      free_factors += workspace.free_components(f) > 0 ? 1 : 0;
    // A lone free factor reads the data only once.
    if (structure.factor_of_mode.empty() || free_factors < 2) return sizes;
    const Index entries = sizes.count();
    for (const Index listed : longest_first(sizes)) {
      const int mode = static_cast<int>(listed);
      const int f = at(structure.factor_of_mode, mode);
      if (f == structure.streamed) continue;
      const bool first = sizes.count() == entries;
      const Index rank = rank_of(workspace, f);
      // The first mode's passes are the whole cost, and its copy the whole memory, which must stay
      // small beside large data. Later modes are cheap, so they keep more.
      const Index kept = first ? rank + std::clamp<Index>(rank, 3, 5) : 2 * rank + 10;
      // A streamed factor's solves do not shrink at all.
      const bool is_small = entries * Index{sizeof(S)} < 50'000'000;
      const double first_shrinkage = is_small && !structure.streamed ? 2.5 : 5;
      const double least_shrinkage = first ? first_shrinkage : 1.5;
      const bool shrinks_enough =
          least_shrinkage * static_cast<double>(kept) <= static_cast<double>(sizes[mode]);
      const bool pays = shrinks_enough && sizes.count() >= 30'000;
      // Sparse data that leaves out its empty fibres would grow.
      const ScaledData<S>& data = workspace.true_data();
      if (first && data.sparse != nullptr && data.along(mode).fibres() < entries / sizes[mode])
        continue;
      if (pays || (forced && kept < sizes[mode])) sizes[mode] = kept;
    }
    return sizes;
  }

  static Shape longest_first(Shape sizes) {
    for (int mode = 0; mode < sizes.order(); ++mode) sizes[mode] = -sizes[mode];
    return modes_by_stride(sizes);
  }

  kernels::ModeProducts<S> chain_;
  std::vector<MatrixBuffer<S>> bases_;
  Index least_rank_;
  S scale_ = 1;  ///< That the chain took in.
  bool planned_ = false;
};

}  // namespace btd::detail
