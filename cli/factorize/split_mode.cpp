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

}  // namespace

int choose_split_mode(const FactorizeSettings& settings, const Shape& shape, int processes) {
  const int mode =
      settings.split_mode.value_or(cheapest_split(settings.model().kind, shape, processes));
  if (mode >= shape.order())
    throw UsageError(detail::text("--split-mode is ", mode, ", but the data has modes 0 to ",
                                  shape.order() - 1));
  if (shape[mode] < processes)
    throw UsageError(
        detail::text("mode ", mode, " has size ", shape[mode], ", too little for ", processes,
                     " processes to share: run fewer, or choose another --split-mode"));
  return mode;
}

}  // namespace btd::cli
