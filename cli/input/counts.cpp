#include "input/counts.hpp"

#include <algorithm>
#include <numeric>

namespace btd::cli {

void Counts::transpose() {
  values.swap_modes(0, 1);
  genes.swap(locations);
}

void Counts::keep_locations(const std::vector<char>& is_kept) {
  std::vector<Index> places(is_kept.size());
  std::exclusive_scan(is_kept.begin(), is_kept.end(), places.begin(), Index{0});
  SparseTensor<float> kept(values.shape().with(1, std::ranges::count(is_kept, 1)));
  for (Index k = 0; k < values.nonzeros(); ++k) {
    const Index location = values.coordinates(1)[k];
    if (is_kept[location] != 0)
      kept.add({values.coordinates(0)[k], places[location]}, values.values()[k]);
  }
  values = std::move(kept);
  std::vector<std::string> names;
  for (std::size_t k = 0; k < locations.size(); ++k) {
    if (is_kept[k] != 0) names.push_back(locations[k]);
  }
  locations = std::move(names);
}

void Counts::zero_other_rows(const std::vector<char>& is_gene) {
  for (Index k = 0; k < values.nonzeros(); ++k) {
    if (is_gene[values.coordinates(0)[k]] == 0) values.values()[k] = 0;
  }
}

void Counts::keep_genes(const std::vector<std::string>& feature_types) {
  std::vector<char> is_gene(feature_types.size());
  std::ranges::transform(feature_types, is_gene.begin(),
                         [](const std::string& type) { return type == "Gene Expression"; });
  const Index others = std::ranges::count(is_gene, 0);
  if (std::ssize(is_gene) != values.shape()[0] || others == 0 || others == std::ssize(is_gene))
    return;
  zero_other_rows(is_gene);
  notes.push_back(
      detail::text("Features that are not gene expression were left out: ", others, "."));
}

SparseTensor<float> as_counts(const DataValues& values) {
  const Shape shape = shape_of(values);
  if (shape.order() != 2)
    detail::refuse("it holds an array of ", shape,
                   ", but counts are a matrix of genes by locations");
  if (shape.count() == 0) detail::refuse("it holds no counts: its shape is ", shape);
  SparseTensor<float> counts(shape);
  std::visit(
      [&](const auto& tensor) {
        if constexpr (requires { tensor.view(); }) {
          const auto matrix = tensor.view();
          const Shape& strides = matrix.strides();
          const int fast = matrix.storage() == StorageOrder::row_major ? 1 : 0;
          Shape position{0, 0};
          for (position[1 - fast] = 0; position[1 - fast] < shape[1 - fast]; ++position[1 - fast]) {
            for (position[fast] = 0; position[fast] < shape[fast]; ++position[fast]) {
              const auto count = matrix.data()[position[0] * strides[0] + position[1] * strides[1]];
              if (count != 0) counts.add(position, static_cast<float>(count));
            }
          }
        } else {
          const auto copy_of = [&](int mode) {
            return std::vector(tensor.coordinates(mode).begin(), tensor.coordinates(mode).end());
          };
          std::vector<std::vector<Coordinate>> coordinates(2);
          for (const int mode : {0, 1}) coordinates[mode] = copy_of(mode);
          counts = {shape, std::move(coordinates),
                    std::vector<float>(tensor.values().begin(), tensor.values().end())};
        }
      },
      values);
  return counts;
}

}  // namespace btd::cli
