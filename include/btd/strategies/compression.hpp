#pragma once

#include <algorithm>
#include <vector>

#include "btd/kernels/mode_products.hpp"
#include "btd/kernels/subspace.hpp"
#include "btd/solve/revive.hpp"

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
    if (sizes == data.values.shape()) return;
    bases_.resize(static_cast<std::size_t>(workspace.size()));
    const Threads threads = workspace.factors().threads();
    chain_.start(data.values, data.scale);
    S scale = scale_ = data.scale;
    for (const Index listed : longest_first(data.values.shape())) {
      const int mode = static_cast<int>(listed);
      if (sizes[mode] == data.values.shape()[mode]) continue;
      const int f = at(workspace.model().structure().factor_of_mode, mode);
      const auto Y = kernels::Unfolding<S>::along(chain_.result(), mode, std::exchange(scale, 1));
      const MatrixRef<S> U = at(bases_, f).resize(Y.length, sizes[mode]);
      fill_at_random(workspace.layout(f), U, Random(workspace.random().bits()), true);
      kernels::SubspaceIteration<S> iteration(Y, threads);
      for (int pass = 0; pass < 2; ++pass) iteration.refine(U);
      chain_.contract(mode, U, threads);
    }
  }

  /// The size that each mode is worth shrinking to. Unless `forced`, that is the data's own shape
  /// where compression would not pay.
  [[gnu::cold]] Shape plan(const Workspace<S>& workspace, bool forced) const {
    const auto& structure = workspace.model().structure();
    Shape sizes = workspace.true_data().values.shape();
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
      const Index rank = std::max(workspace.layout(f).components(), least_rank_);
      // The first mode's passes are the whole cost, and its copy the whole memory. Later modes are
      // cheap, so they keep more.
      const Index kept = first ? rank + 5 : 2 * rank + 10;
      const bool shrinks_enough = first ? 5 * kept <= sizes[mode] : 3 * kept <= 2 * sizes[mode];
      const bool pays = shrinks_enough && sizes.count() >= 30'000;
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
