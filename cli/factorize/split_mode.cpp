#include "factorize/split_mode.hpp"

#include <algorithm>

#include "usage_error.hpp"

namespace btd::cli {
namespace {

/// The rows of the factor along the split mode are never exchanged, so it should be the largest.
int cheapest_split(ModelKind model, const Shape& shape, int processes) {
  const auto longest_from = [&](int first) {
    return static_cast<int>(std::max_element(shape.begin() + first, shape.end()) - shape.begin());
  };
  if (model != ModelKind::tucker1) return longest_from(0);
  if (shape.count() / shape[0] < shape[0]) return 0;
  // Any mode of the core does as well, and its constraints usually run along the last.
  constexpr Index even_enough = 16;
  const int longest = longest_from(1);
  if (shape[longest] < processes) return 0;
  return shape[1] >= even_enough * processes ? 1 : longest;
}

/// The shape, with size 1 for each mode whose factor has a penalty that ties its rows.
Shape splittable(ModelKind model, const std::vector<FactorPenalty>& penalties, Shape shape) {
  for (const auto& [factor, penalty] : penalties) {
    for (int d = 0; d < shape.order() && !penalty.is_entrywise(); ++d) {
      if (factor == (model == ModelKind::tucker1 && d > 0 ? core : mode(d))) shape[d] = 1;
    }
  }
  return shape;
}

}  // namespace

int choose_split_mode(const FactorizeSettings& settings,
                      const std::vector<FactorPenalty>& penalties, const Shape& shape,
                      int processes) {
  const ModelKind model = settings.model().kind;
  const int split = settings.split_mode.value_or(
      cheapest_split(model, splittable(model, penalties, shape), processes));
  if (split >= shape.order())
    throw UsageError(detail::text("--split-mode is ", split, ", but the data has modes 0 to ",
                                  shape.order() - 1));
  if (shape[split] < processes)
    throw UsageError(
        detail::text("mode ", split, " has size ", shape[split], ", too little for ", processes,
                     " processes to share: run fewer, or choose another --split-mode"));
  return split;
}

}  // namespace btd::cli
