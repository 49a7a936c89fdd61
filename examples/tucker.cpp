// Compresses a smooth function of three variables to a small core and orthonormal matrices.
#include <btd/btd.hpp>
#include <iostream>

int main() {
  Eigen::Tensor<double, 3> Y(40, 50, 60);
  for (int k = 0; k < 60; ++k) {
    for (int j = 0; j < 50; ++j) {
      for (int i = 0; i < 40; ++i) Y(i, j, k) = 1.0 / (20 + i + j + k);
    }
  }

  btd::Constraints<double> all;
  for (const int d : {0, 1, 2}) all.add(btd::on_mode(d, btd::orthonormal(btd::columns)));
  const auto fit = btd::factorize<btd::Tucker>(Y, {3, 4, 4}, all, {.start = btd::Start::svd});

  std::cout << fit.summary << fit.model.core().size() << " core entries for " << Y.size()
            << " values\nY(1, 2, 3) is " << Y(1, 2, 3) << ", and the model gives "
            << fit.model.entry({1, 2, 3}) << '\n';
  return fit.summary.relative_error < 1e-3 ? 0 : 1;
}
