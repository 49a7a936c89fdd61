// Mixes three random sources into five samples, and unmixes them again.
#include <btd/btd.hpp>
#include <cmath>
#include <iostream>

int main() {
  btd::Tucker1<double, 3> truth({5, 6, 7}, 3);  // A is 5 x 3, and B is 3 x 6 x 7.
  btd::Random random(1);
  for (const btd::FactorId id : truth.factor_ids()) {
    btd::for_each_entry(truth.factor(id), [&](double& x) { x = std::abs(random.normal()); });
  }
  const Eigen::Tensor<double, 3> Y = truth.full();

  const auto fit = btd::factorize<btd::Tucker1>(Y, 3, btd::nonnegative, {.target_error = 0.01});

  const Eigen::MatrixXd& A = fit.model.matrix();
  const Eigen::Tensor<double, 3>& B = fit.model.core();
  std::cout << fit.summary << fit.stats << "A(0, 0) " << A(0, 0) << ", B(0, 0, 0) " << B(0, 0, 0)
            << '\n';
  return fit.summary.stop_reason == btd::StopReason::target_reached ? 0 : 1;
}
