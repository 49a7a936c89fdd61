// Fluorescence: each sample mixes two dyes, and each dye has one peak in emission and one in
// excitation. Constrained CP finds the concentrations, and then those of a new sample.
#include <btd/btd.hpp>
#include <cmath>
#include <iostream>

int main() {
  const auto peaks = [](Eigen::Index points, double first, double second) {
    const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(points, 0, 1);
    Eigen::MatrixXd spectra(points, 2);
    spectra << (-50 * (x - first).square()).exp(), (-50 * (x - second).square()).exp();
    return spectra;
  };
  btd::CP<double, 3> truth({4, 61, 41}, 2);
  truth.matrix(0) << 3, 0, 2, 1, 1, 1, 0, 2;
  truth.matrix(1) = peaks(61, 0.4, 0.6);
  truth.matrix(2) = peaks(41, 0.3, 0.5);

  const auto spectrum = btd::compose(btd::unimodal(btd::columns), btd::linf_sphere(btd::columns));
  const auto fit = btd::factorize<btd::CP>(
      truth.full(), 2,
      btd::constraints(btd::nonnegative, btd::on_mode(1, spectrum), btd::on_mode(2, spectrum)));
  std::cout << fit.summary << "concentrations\n" << fit.model.matrix(0) << '\n';

  truth.matrix(0) = Eigen::RowVector2d(5, 7);
  const Eigen::MatrixXd found =
      btd::project(fit.model, truth.full(), btd::nonnegative).model.matrix(0);
  std::cout << "new sample\n" << found << '\n';
  return (found - truth.matrix(0)).norm() < 1e-3 ? 0 : 1;
}
