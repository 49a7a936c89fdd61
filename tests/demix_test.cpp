#include <cmath>
#include <limits>
#include <numbers>

#include "btd/demix/sediment.hpp"
#include "catch.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

/// Three sources of three skewed features, mixed in Dirichlet(1) proportions.
struct Sediment {
  demix::Grains grains;
  std::vector<Index> sources;
  Matrix<double> proportions;

  /// `pure` makes each group one source.
  explicit Sediment(std::uint64_t seed, Index samples = 12, Index each = 75, bool pure = false)
      : grains{Matrix<double>(samples * each, 3), {}},
        proportions(Matrix<double>::Zero(samples, 3)) {
    Random random(seed);
    for (Index i = 0; i < samples; ++i) {
      const double a = random.uniform();
      const double b = random.uniform();
      for (Index g = i * each; g < (i + 1) * each; ++g) {
        const double draw = random.uniform();
        const Index source = sources.emplace_back(pure ? i : Index{draw > a} + Index{draw > b});
        for (Index f = 0; f < 3; ++f)
          grains.values(g, f) =
              std::exp(0.9 * static_cast<double>((source + f) % 3) + 0.45 * random.normal());
        grains.groups.push_back(i);
        proportions(i, source) += 1 / static_cast<double>(each);
      }
    }
  }

  /// The found source that matches each true one.
  [[nodiscard]] std::vector<Index> partners(const demix::Unmixing& found) const {
    Matrix<double> costs(3, found.proportions.cols());
    for (Index k = 0; k < costs.size(); ++k)
      costs(k) = (proportions.col(k % 3) - found.proportions.col(k / 3).head(proportions.rows()))
                     .cwiseAbs()
                     .mean();
    return optimal_assignment(costs);
  }

  [[nodiscard]] double error(const demix::Unmixing& found) const {
    const std::vector<Index> order = partners(found);
    double sum = 0;
    for (Index r = 0; r < 3; ++r)
      sum += (proportions.col(r) - found.proportions.col(order[r]).head(proportions.rows()))
                 .cwiseAbs()
                 .mean();
    return sum / 3;
  }

  void append(Index sample, const Eigen::RowVector3d& values) {
    grains.values.conservativeResize(grains.size() + 1, 3);
    grains.values.bottomRows(1) = values;
    grains.groups.push_back(sample);
  }
};

const demix::UnmixOptions no_intervals{.replicates = 0};
constexpr double blank = std::numeric_limits<double>::quiet_NaN();

}  // namespace

TEST_CASE("generated sediments unmix, better than by the published method, within their intervals",
          "[demix]") {
  constexpr int sets = 6;
  double error = 0;
  double published = 0;
  double covered = 0;
  double right = 0;
  for (int seed = 0; seed < sets; ++seed) {
    const Sediment truth(seed);
    const demix::Unmixing found = demix::unmix(truth.grains, {.replicates = 10});
    REQUIRE(found.sources.rank() == 3);
    error += truth.error(found) / sets;
    published +=
        truth.error(demix::unmix(
            truth.grains, {.rank = 3, .method = demix::UnmixMethod::paper, .replicates = 0})) /
        sets;
    const std::vector<Index> order = truth.partners(found);
    for (Index k = 0; k < 36; ++k) {
      const double share = truth.proportions(k % 12, k / 12);
      covered +=
          found.lower(k % 12, order[k / 12]) <= share && share <= found.upper(k % 12, order[k / 12])
              ? 1.0 / 36 / sets
              : 0;
    }
    for (Index g = 0; g < 900; ++g)
      right += found.labels[g] == order[truth.sources[g]] ? 1.0 / 900 / sets : 0;
    CHECK((found.upper - found.lower).mean() < 0.25);
    CHECK(found.kolmogorov_smirnov.maxCoeff() < 0.25);
  }
  CHECK(error <= 0.03);
  CHECK(error <= published / 2);
  CHECK(covered >= 0.95);
  CHECK(right >= 0.95);
}

TEST_CASE("the published densities are sums of Gaussians on the trimmed values", "[demix]") {
  demix::Grains grains{Matrix<double>{{1}, {2}, {4}, {7}, {11}, {16}}, std::vector<Index>(6)};
  const demix::Unmixing found =
      demix::unmix(grains, {.method = demix::UnmixMethod::paper, .replicates = 0});
  // 2, 4, 7 and 11 stay. Their quartiles are 3.5 and 8, and their deviation is larger.
  const double h = 0.9 * 4.5 / 1.34 * std::pow(4, -0.2);
  const double step = (9 + 8 * h) / 63;
  for (const Index k : {10, 31, 50}) {
    double density = 0;
    for (const double x : {2, 4, 7, 11})
      density += std::exp(-std::pow((2 - 4 * h + static_cast<double>(k) * step - x) / h, 2) / 2);
    CHECK(found.observed(0, 0, k) ==
          Approx(density * step / (4 * h * std::sqrt(2 * std::numbers::pi))).epsilon(1e-4));
  }
}

TEST_CASE("bounds, bandwidths and uncertainties shape a density", "[demix]") {
  demix::Grains grains{Matrix<double>{{0.0}, {0.1}, {9.0}, {11.0}}, std::vector<Index>(4)};
  const auto variance_of = [&](const demix::Feature& feature) {
    const demix::Unmixing found =
        demix::unmix(grains, {.features = {feature}, .points = 512, .replicates = 0});
    const demix::FeatureGrid& grid = found.sources.layout.grids[0];
    CHECK(grid.value_at(0) >= feature.bounds.value_or(Bounds{0}).lower);
    double sum = 0;
    for (Index k = 0; k < 512; ++k)
      sum += found.observed(0, 0, k) * std::pow(grid.value_at(static_cast<double>(k)), 2);
    return sum - grains.values.squaredNorm() / 4;
  };
  // Reflection at 0 keeps the mean square.
  CHECK(variance_of({.bandwidth = 2}) == Approx(4).epsilon(0.01));
  CHECK(variance_of({.bandwidth = 1, .bounds = Bounds{}}) == Approx(1).epsilon(0.01));
  grains.uncertainties = Matrix<double>{{3.0}, {blank}, {0.0}, {0.5}};
  CHECK(variance_of({.bandwidth = 1}) == Approx((9 + 3) / 4.0).epsilon(0.01));
  check_refusal([&] { variance_of({.name = "Age", .log_scale = true}); },
                {"grain 0: Age is 0", "log scale"});
  check_refusal([&] { variance_of({.name = "Age", .bounds = Bounds{0, 10}}); },
                {"grain 3: Age is 11", "bounds"});
}

TEST_CASE("the misfits are those of the cumulative distributions", "[demix]") {
  const demix::detail::CumulativeGaps gaps(std::vector{0.1, 0.2, 0.9},
                                           {.first = 0.125, .step = 0.25, .points = 4},
                                           std::vector(4, 0.25));
  CHECK(gaps.kolmogorov_smirnov() == Approx(2.0 / 3 - 0.2));
  CHECK(gaps.kuiper() == Approx(0.7));
  CHECK(demix::detail::normal_quantile(0.975) == Approx(1.959964));
}

TEST_CASE("blanks, strays and a tiny sample leave the rest as it is", "[demix]") {
  Sediment truth(1);
  for (Index g = 0; g < 900; ++g) {
    if (g % 7 == 0 || g < 75) truth.grains.values(g, g < 75 ? 0 : g % 3) = blank;
  }
  truth.append(3, {blank, blank, blank});
  truth.append(3, {1e9, 2, 2});
  truth.append(3, {30, 30, 30});
  truth.append(12, {1, 2.4, 6});
  truth.append(12, {1.1, 2.5, 6.1});
  const demix::Unmixing found = demix::unmix(truth.grains, {.replicates = 4});
  CHECK(found.sources.rank() == 3);
  CHECK(truth.error(found) <= 0.03);
  CHECK(std::vector(found.labels.begin() + 900, found.labels.end()) ==
        std::vector<Index>{-1, -1, -1, truth.partners(found)[0], truth.partners(found)[0]});
  CHECK((found.upper - found.lower).row(12).minCoeff() > 0.5);
  CHECK(std::isnan(found.kuiper(0, 0)));
}

TEST_CASE("joint densities unmix, through coarser grids", "[demix]") {
  Sediment truth(2);
  const Index features = GENERATE(2, 3);
  truth.grains.values = truth.grains.values.leftCols(features).eval();
  truth.grains.values(5, 1) = blank;
  const demix::Unmixing found = demix::unmix(
      truth.grains, {.rank = 3, .joint = true, .points = features == 2 ? 48 : 20, .replicates = 0});
  CHECK(found.observed.order() == features + 1);
  CHECK(found.summary.stages.front().contains(" at "));
  CHECK(truth.error(found) <= 0.03);
  CHECK(found.labels[5] != demix::unassigned);
}

TEST_CASE("known sources stay in their order, alone or beside an unknown one", "[demix]") {
  const Sediment truth(3);
  const Index known = GENERATE(2, 3);
  const demix::Unmixing found =
      demix::unmix(truth.grains, no_intervals, Sediment(4, known, 200, true).grains);
  REQUIRE(found.sources.rank() == 3);
  CHECK((found.proportions - truth.proportions).cwiseAbs().mean() <= 0.02);
}

TEST_CASE("new samples are scored against saved sources", "[demix]") {
  const Sediment truth(5);
  const demix::Unmixing first = demix::unmix(truth.grains, no_intervals);
  CHECK((demix::score(first.sources, truth.grains, no_intervals).proportions - first.proportions)
            .cwiseAbs()
            .maxCoeff() <= 0.02);
  const Sediment later(6, 1);
  CHECK(demix::score(first.sources, later.grains, {.replicates = 3})
            .proportions(0, truth.partners(first)[1]) ==
        Approx(later.proportions(0, 1)).margin(0.05));
}

TEST_CASE("the intervals do not depend on the threads, and samples of one source give one",
          "[demix]") {
  const Sediment truth(7, 5, 40);
  CHECK(demix::unmix(truth.grains, {.replicates = 6, .threads = 1}).lower ==
        demix::unmix(truth.grains, {.replicates = 6, .threads = 2}).lower);
  Sediment one(8, 1, 400, true);
  for (Index g = 0; g < 400; ++g) one.grains.groups[g] = g % 8;
  CHECK(demix::unmix(one.grains, no_intervals).sources.rank() == 1);
  check_refusal([&] { demix::unmix(truth.grains, {.rank = 6}); }, {"rank is 6", "5 samples"});
}

TEST_CASE("narrow peaks of age stay apart on a long axis", "[demix]") {
  Sediment mixed(3, 10, 100);
  Random random(3);
  mixed.grains.values.resize(1000, 1);
  for (Index g = 0; g < mixed.grains.size(); ++g) {
    mixed.grains.values(g, 0) =
        std::array{1050, 1100, 2700}[mixed.sources[g]] + 8 * random.normal();
  }
  const demix::Unmixing found = demix::unmix(mixed.grains, {.replicates = 0});
  REQUIRE(found.sources.rank() == 3);
  CHECK(found.sources.layout.grids[0].step < 25);
}

}  // namespace btd::test
