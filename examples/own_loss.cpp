// A loss of your own, on data with outliers and gaps.

#include <btd/btd.hpp>
#include <cmath>
#include <iostream>
#include <limits>

/// log(1 + (m - y)^2): the pull of an outlier fades with its distance.
struct Cauchy {
  static double value(double y, double m) { return std::log1p((m - y) * (m - y)); }
  static double derivative(double y, double m) { return 2 * (m - y) / (1 + (m - y) * (m - y)); }
  static btd::Bounds domain() { return {}; }
};

int main() {
  if (!btd::check_gradient(Cauchy{}).passed()) return 1;

  btd::CP<double, 3> truth({20, 21, 22}, 2);
  btd::Random random(1);
  for (const btd::FactorId id : truth.factor_ids()) {
    btd::for_each_entry(truth.factor(id), [&](double& x) { x = 2 * random.uniform(); });
  }
  Eigen::Tensor<double, 3> Y = truth.full();
  btd::for_each_entry(btd::view(Y), [&](double& y) {
    if (random.uniform() < 0.05) y += 50;
    if (random.uniform() < 0.3) y = std::numeric_limits<double>::quiet_NaN();
  });

  const auto objective = btd::Objective(Y).with_loss(Cauchy{}).with_nan_missing();
  const auto fit = btd::factorize<btd::CP>(objective, 2, btd::nonnegative);

  const double score = btd::compare(fit.model, truth).match_score;
  std::cout << fit.summary << "match with the truth " << score << '\n';
  return score > 0.99 ? 0 : 1;
}
