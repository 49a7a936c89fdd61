#include "btd/kernels/symmetric.hpp"

#include "matrices.hpp"

namespace btd::test {
namespace {

/// Orthonormal vectors with G v = lambda v, by falling lambda, are the whole answer.
void check_eigenpairs(kernels::SymmetricEigen& eigen, const GuardedMatrix<double>& G) {
  const Index n = G.ref().rows;
  const double size = largest_error(G.ref(), [](Index, Index) { return 0.0; });
  const double tolerance = 10 * sum_tolerance<double>(n);
  const double largest = eigen.largest_eigenvalue(G.ref());
  const MatrixRef<const double> V = eigen.decompose(G.ref());
  REQUIRE(std::abs(largest - eigen.value(0)) <= tolerance * size);

  GuardedMatrix<double> VtV(n, n);
  GuardedMatrix<double> GV(n, n);
  for (Index c = 0; c < n; ++c) {
    REQUIRE(eigen.value(c) <= eigen.value(std::max<Index>(c - 1, 0)));
    for (Index r = 0; r < n; ++r) {
      VtV.ref()(r, c) = sum_of(n, [&](Index k) { return V(k, r) * V(k, c); });
      GV.ref()(r, c) = sum_of(n, [&](Index k) { return G(r, k) * V(k, c); });
    }
  }
  REQUIRE(largest_error(VtV.ref(), [](Index r, Index c) { return r == c ? 1 : 0; }) <= tolerance);
  REQUIRE(largest_error(GV.ref(), [&](Index r, Index c) { return eigen.value(c) * V(r, c); }) <=
          tolerance * size);
}

}  // namespace

TEST_CASE("SymmetricEigen decomposes Gram matrices of any rank and scale", "[kernels]") {
  Random random(1);
  kernels::SymmetricEigen eigen;
  for (const Index size : {1, 2, 3, 4, 33, 7}) {
    for (const Index depth : {1, 2, 50}) {
      for (const double scale : {1.0, 1e-200, 1e200, 0.0}) {
        CAPTURE(size, depth, scale);
        GuardedMatrix<double> G = random_gram<double>(size, depth, random);
        G.ref().eigen() *= scale;
        check_eigenpairs(eigen, G);
      }
    }
  }
}

TEST_CASE("SymmetricEigen handles diagonal matrices and repeated eigenvalues", "[kernels]") {
  kernels::SymmetricEigen eigen;
  GuardedMatrix<double> G(5, 5);
  G.ref().eigen() = Eigen::Vector<double, 5>(2, 7, 2, 0, -1).asDiagonal();
  check_eigenpairs(eigen, G);
  CHECK(eigen.value(0) == Catch::Approx(7));
  CHECK(eigen.value(4) == Catch::Approx(-1));

  G.ref().eigen().setOnes();
  check_eigenpairs(eigen, G);
  CHECK(eigen.value(0) == Catch::Approx(5));
}

TEST_CASE("invert_gram inverts the matrix with its ridge", "[kernels]") {
  Random random(1);
  for (const Index size : {1, 2, 5, 24}) {
    for (const double ridge : {0.0, 0.25}) {
      CAPTURE(size, ridge);
      const GuardedMatrix<double> G = random_gram<double>(size, 3 * size, random);
      GuardedMatrix<double> inverse = G;
      kernels::invert_gram(inverse.ref(), ridge);
      GuardedMatrix<double> product(size, size);
      for (Index c = 0; c < size; ++c) {
        for (Index r = 0; r < size; ++r) {
          product.ref()(r, c) = ridge * G(r, r) * inverse(r, c) +
                                sum_of(size, [&](Index k) { return G(r, k) * inverse(k, c); });
        }
      }
      CHECK(largest_error(product.ref(), [](Index r, Index c) { return r == c ? 1 : 0; }) <= 1e-13);
      CHECK(inverse.guards_intact());
    }
  }
}

TEST_CASE("invert_gram leaves a zero component at zero", "[kernels]") {
  Eigen::Matrix3d G{{2, 0, 1}, {0, 0, 0}, {1, 0, 1}};
  const Eigen::Matrix3d expected{{1, 0, -1}, {0, 0, 0}, {-1, 0, 2}};
  const MatrixRef<double> inverse{G.data(), 3, 3};
  kernels::invert_gram(inverse, 0);
  CHECK(largest_error(inverse, expected) <= 1e-15);
}

}  // namespace btd::test
