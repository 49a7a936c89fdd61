#include "btd/demix/spatial.hpp"

#include <algorithm>
#include <numeric>

#include "catch.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

/// Three stripes across the unit square. Stripe s favours the genes that are s modulo 3.
struct Tissue {
  SparseTensor<float> counts;
  Matrix<double> positions;

  Tissue(Index genes, Index locations, int depth)
      : counts({genes, locations}), positions(locations, 2) {
    Random random(1);
    for (Index k = 0; k < locations; ++k) {
      for (const int axis : {0, 1}) positions(k, axis) = random.uniform();
      for (int draw = 0; draw < depth; ++draw) {
        counts.add(
            {3 * random.below(genes / 3) + (random.uniform() < 0.4 ? stripe(k) : random.below(3)),
             k},
            1);
      }
    }
  }

  [[nodiscard]] Index stripe(Index k) const { return static_cast<Index>(3 * positions(k, 0)); }

  /// The share of locations whose component has a top gene of their stripe.
  [[nodiscard]] double agreement(const demix::GeneMaps& found) const {
    double right = 0;
    for (Index k = 0; k < positions.rows(); ++k) {
      Index top = 0;
      found.specificities.col(std::max<Index>(found.labels[k], 0)).maxCoeff(&top);
      right += found.genes[top] % 3 == stripe(k) ? 1 : 0;
    }
    return right / static_cast<double>(positions.rows());
  }
};

}  // namespace

TEST_CASE("the nearest neighbours are those of a full sort", "[demix]") {
  Tissue tissue(3, 300, 0);
  tissue.positions = (tissue.positions * 40).array().round() + 0.5;  // With ties.
  std::vector<Index> all(300);
  std::ranges::iota(all, 0);
  const demix::detail::NeighbourSearch search(tissue.positions, all);
  std::vector<demix::detail::NeighbourSearch::Neighbour> found;
  for (const Index from : all) {
    std::vector<demix::detail::NeighbourSearch::Neighbour> expected(all.size());
    for (const Index k : all)
      expected[k] = {(tissue.positions.row(k) - tissue.positions.row(from)).squaredNorm(), k};
    std::ranges::sort(expected);
    expected.resize(7);
    search.nearest(tissue.positions(from, 0), tissue.positions(from, 1), 7, found);
    std::ranges::sort(found);
    REQUIRE(found == expected);
  }
}

TEST_CASE("planted regions are found, and neighbours help shallow counts", "[demix]") {
  const Tissue tissue(30, 2000, 6);
  const demix::GeneMaps found = demix::map_genes(tissue.counts, tissue.positions, {.rank = 3});
  CHECK(found.neighbours == 20);
  CHECK(tissue.agreement(found) > 0.95);
  CHECK((found.proportions.rowwise().sum().array() - 1).abs().maxCoeff() < 1e-5);
  CHECK(tissue.agreement(demix::map_genes(tissue.counts, tissue.positions,
                                          {.rank = 3, .neighbours = 1})) < 0.85);
  CHECK(tissue.agreement(demix::map_genes(tissue.counts, tissue.positions,
                                          {.rank = 3, .method = demix::MapMethod::grid})) > 0.9);
  CHECK(demix::map_genes(tissue.counts, tissue.positions).maps.cols() == 3);
}

TEST_CASE("locations beyond one sample are projected on its profiles", "[demix]") {
  const Tissue tissue(2100, 4500, 60);
  CHECK(tissue.agreement(
            demix::map_genes(tissue.counts, tissue.positions, {.rank = 3, .genes = 2100})) > 0.95);
}

TEST_CASE("map_genes refuses what is not counts at positions", "[demix]") {
  Tissue tissue(6, 20, 5);
  check_refusal([&] { demix::map_genes(tissue.counts, tissue.positions.topRows(19)); },
                {"6 x 20", "19 x 2"});
  check_refusal([&] { demix::map_genes(tissue.counts, tissue.positions, {.rank = 7}); },
                {"rank is 7"});
  check_refusal([&] { demix::map_genes(SparseTensor<float>({6, 20}), tissue.positions); },
                {"every count is 0"});
  tissue.counts.add({2, 3}, -1);
  check_refusal([&] { demix::map_genes(tissue.counts, tissue.positions); },
                {"gene 2", "location 3"});
}

}  // namespace btd::test
