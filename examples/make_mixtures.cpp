// Writes data to demix: 20 samples x 4 features x 200 grid points, where each sample mixes the
// densities of three sources in its own proportions, with a little noise.
//
// Usage: make_mixtures [mixtures.npy]

#include <btd/core/random.hpp>
#include <btd/io/npy.hpp>

#include <Eigen/Core>
#include <cmath>
#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

constexpr Eigen::Index samples = 20;
constexpr Eigen::Index sources = 3;
constexpr Eigen::Index features = 4;
constexpr Eigen::Index grid_points = 200;

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Two bumps at random places. It sums to 1 over the grid.
Eigen::RowVectorXd random_density(btd::Random& random) {
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(grid_points, 0, 1);
  Eigen::ArrayXd density = Eigen::ArrayXd::Zero(grid_points);
  for (const double height : {1.0, 0.4}) {
    const double centre = 0.15 + 0.7 * random.uniform();
    const double width = 0.03 + 0.04 * random.uniform();
    density += height * (-0.5 * ((x - centre) / width).square()).exp();
  }
  return density.transpose() / density.sum();
}

// Y = A B, with a row of proportions in A for each sample and a row of densities in B for each
// source. Then every entry is off by about 3%.
RowMajorMatrix mixtures() {
  btd::Random random(1);
  RowMajorMatrix A(samples, sources);
  for (double& weight : A.reshaped()) weight = std::pow(random.uniform(), 3);
  for (auto proportions : A.rowwise()) proportions /= proportions.sum();

  RowMajorMatrix B(sources, features * grid_points);
  for (auto source : B.rowwise()) {
    for (Eigen::Index feature = 0; feature < features; ++feature) {
      source.segment(feature * grid_points, grid_points) = random_density(random);
    }
  }

  RowMajorMatrix Y = A.lazyProduct(B);
  for (double& entry : Y.reshaped()) entry *= 1 + 0.03 * random.normal();
  return Y;
}

void write_mixtures(const std::string& path) {
  const RowMajorMatrix Y = mixtures();
  const btd::Shape shape{samples, features, grid_points};
  std::ofstream file(path, std::ios::binary);
  btd::write_npy(file, btd::TensorRef<const double>(Y.data(), shape, btd::StorageOrder::row_major));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
  std::cout << "Wrote " << path << ": " << shape << ", mixed from " << sources << " sources\n";
}

}  // namespace

int main(int argc, char** argv) try {
  write_mixtures(argc > 1 ? argv[1] : "mixtures.npy");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
