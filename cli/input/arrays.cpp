#include "input/arrays.hpp"

#include "btd/io/entry_list.hpp"
#include "btd/io/reading.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

std::string listed(const std::vector<NamedArray>& arrays, bool only_suitable) {
  constexpr std::size_t most = 20;
  std::vector<std::string> items;
  for (const auto& [name, shape, suitable] : arrays) {
    if (only_suitable && !suitable) continue;
    items.push_back(detail::excerpt(name) +
                    (shape.order() > 0 ? detail::text(" (", shape, ")") : ""));
  }
  if (items.size() > most) {
    items[most] = detail::text("and ", items.size() - most, " more");
    items.resize(most + 1);
  }
  return items.empty() ? "nothing" : joined(items, ", ");
}

}  // namespace

std::size_t choose_array(const std::vector<NamedArray>& arrays, const std::string& variable) {
  const auto wanted = [&](const NamedArray& array) {
    return variable.empty() ? array.suitable : array.name == variable;
  };
  const auto found = std::ranges::find_if(arrays, wanted);
  if (found == arrays.end()) {
    detail::refuse(variable.empty() ? "it has no array of numbers with 2 or more modes"
                                    : "--variable " + detail::excerpt(variable) + " is not in it",
                   "; it holds ", listed(arrays, false));
  }
  if (std::ranges::count_if(arrays, wanted) > 1) {
    detail::refuse("it holds several arrays; choose one with --variable: ", listed(arrays, true));
  }
  return static_cast<std::size_t>(found - arrays.begin());
}

template <Real S>
SparseTensor<S> from_compressed(const Shape& shape, int outer_mode,
                                std::span<const Coordinate> starts, std::vector<Coordinate> inner,
                                std::vector<S> values) {
  if (shape.order() != 2 || std::ssize(starts) != shape[outer_mode] + 1 || starts.front() != 0 ||
      !std::ranges::is_sorted(starts) ||
      starts.back() > std::min(std::ssize(inner), std::ssize(values))) {
    detail::refuse("its sparse matrix is corrupt: the offsets do not match the shape ", shape,
                   " and the entries");
  }
  detail::require_entries_for(shape, starts.back());
  // Writers may keep spare room after the last entry.
  values.resize(static_cast<std::size_t>(starts.back()));
  inner.resize(values.size());
  std::vector<std::vector<Coordinate>> coordinates(2);
  detail::at(coordinates, 1 - outer_mode) = std::move(inner);
  auto& outer = detail::at(coordinates, outer_mode);
  outer.reserve(values.size());
  for (Coordinate k = 0; k < shape[outer_mode]; ++k) {
    outer.resize(static_cast<std::size_t>(detail::at(starts, k + 1)), k);
  }
  return {shape, std::move(coordinates), std::move(values)};
}

template SparseTensor<float> from_compressed(const Shape&, int, std::span<const Coordinate>,
                                             std::vector<Coordinate>, std::vector<float>);
template SparseTensor<double> from_compressed(const Shape&, int, std::span<const Coordinate>,
                                              std::vector<Coordinate>, std::vector<double>);

}  // namespace btd::cli
