// A constraint of your own: each source is a mirror image of itself.
#include <algorithm>
#include <btd/btd.hpp>
#include <iostream>
#include <span>

// A rule speaks of one vector. A grouping then says which vectors of a factor it is for.
struct Mirrored {
  static void apply(std::span<double> x) {
    for (std::size_t k = 0, last = x.size() - 1; k < last - k; ++k)
      x[k] = x[last - k] = (x[k] + x[last - k]) / 2;
  }
  static bool check(std::span<const double> x) {
    return std::equal(x.begin(), x.end(), x.rbegin());
  }

  // These two are optional. Each fact in the traits lets the solver take a faster path.
  static btd::ConstraintTraits traits(btd::Index /*length*/) {
    return {.cone = true, .convex = true};
  }
  static std::string name() { return "mirrored"; }
};

int main() {
  const Eigen::MatrixXd Y{{1.1, 2, 3, 2, 0.9}, {4, 0.1, 1, 0, 4}, {5, 2, 4.1, 2.1, 5}};
  const btd::Grouped mirrored_rows(Mirrored{}, btd::rows);

  const auto fit = btd::factorize<btd::Tucker1>(
      Y, 2, btd::constraints(btd::nonnegative, btd::on_core(mirrored_rows)));

  std::cout << fit.summary.update << fit.summary;
  return btd::check(mirrored_rows, fit.model.core()) && fit.summary.relative_error < 0.03 ? 0 : 1;
}
