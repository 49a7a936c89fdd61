// A step of your own, in a pipeline built by hand: Lee and Seung's multiplicative update.
#include <btd/btd.hpp>
#include <iostream>

struct Multiplicative {
  // X <- X M / (X G), entry by entry. The tile's descent is M - X G.
  static void apply(const btd::Tile<double>& tile) {
    const btd::MatrixRef<double> descent = tile.descent();
    for (btd::Index r = 0; r < tile.X.cols; ++r) {
      for (btd::Index i = 0; i < tile.X.rows; ++i) {
        const double XG = tile.M(i, r) - descent(i, r);
        if (XG > 0) tile.X(i, r) *= tile.M(i, r) / XG;
      }
    }
  }

  // Optional. The rows are independent, so the step can run on tiles, fused with its neighbours.
  static btd::StepPlan bind(btd::Workspace<double>& /*workspace*/, int /*factor*/) {
    return {.coupled = {}};
  }
  static std::string name(btd::FactorId factor) { return "Multiplicative(" + factor.name() + ")"; }
};

int main() {
  const Eigen::MatrixXd Y{{1, 2, 3, 2}, {4, 1, 1, 3}, {5, 3, 4, 5}};

  const btd::BlockedUpdate update{
      btd::Block{btd::core, Multiplicative{}, btd::Projection{btd::nonnegative}},
      btd::Block{btd::mode(0), btd::Momentum{}, btd::GradientDescent{},
                 btd::Projection{btd::nonnegative}}};
  const auto fit = btd::factorize<btd::Tucker1>(
      Y, 2, update, {.target_error = 1e-3, .start = btd::Start::random});

  std::cout << update << fit.summary;
  return fit.summary.stop_reason == btd::StopReason::target_reached ? 0 : 1;
}
