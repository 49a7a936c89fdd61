// A model of your own: the block-term decomposition in ranks (L, L, 1),
// Y[i, j, k] = sum_r (A_r B_r')[i, j] C[k, r], where A_r and B_r have L columns each.
#include <btd/btd.hpp>
#include <iostream>
#include <vector>

template <class S, int Order>
class BlockTerm {
 public:
  using Scalar = S;
  using Matrix = btd::Matrix<S>;

  // The ranks are {R, L}.
  BlockTerm(const btd::Shape& shape, const btd::Ranks& ranks) : width_(ranks.values()[1]) {
    for (int d = 0; d < 3; ++d)
      matrices_.push_back(Matrix::Zero(shape[d], ranks.values()[0] * (d < 2 ? width_ : 1)));
  }

  static std::vector<btd::FactorId> factor_ids() {
    return {btd::mode(0), btd::mode(1), btd::mode(2)};
  }
  btd::TensorRef<S> factor(btd::FactorId id) { return btd::view(matrices_.at(id.mode())); }

  // This is CP with each column of C repeated L times, so C's G and M are CP's, summed by blocks.
  [[nodiscard]] Matrix gram(btd::FactorId id) const {
    Matrix G = Matrix::Ones(matrices_[0].cols(), matrices_[0].cols());
    for (const int step : {1, 2}) {
      const Matrix other = as_cp()[(id.mode() + step) % 3];
      G = G.cwiseProduct(btd::slicewise_dot(other, other, 1));
    }
    return id.mode() < 2 ? G : summed_by_blocks(summed_by_blocks(G).transpose());
  }

  [[nodiscard]] Matrix data_product(btd::FactorId id, const btd::TensorRef<const S>& Y) const {
    std::vector<Matrix> cp = as_cp();
    const btd::Index columns = cp[0].cols();
    cp[id.mode()] = Matrix::Identity(columns, columns);
    const Matrix M = btd::slicewise_dot(Y, btd::cp_product(cp), id.mode());
    return id.mode() < 2 ? M : summed_by_blocks(M);
  }

  [[nodiscard]] btd::Tensor<S, Order> full() const { return btd::cp_product<Order>(as_cp()); }

 private:
  [[nodiscard]] std::vector<Matrix> as_cp() const {
    std::vector<Matrix> cp = matrices_;
    cp[2].resize(cp[2].rows(), cp[0].cols());
    for (btd::Index c = 0; c < cp[2].cols(); ++c) cp[2].col(c) = matrices_[2].col(c / width_);
    return cp;
  }

  [[nodiscard]] Matrix summed_by_blocks(const Matrix& X) const {
    Matrix sums = Matrix::Zero(X.rows(), X.cols() / width_);
    for (btd::Index c = 0; c < X.cols(); ++c) sums.col(c / width_) += X.col(c);
    return sums;
  }

  btd::Index width_;
  std::vector<Matrix> matrices_;
};

int main() {
  BlockTerm<double, 3> truth({12, 10, 8}, {3, 2});
  btd::Random random(1);
  for (const btd::FactorId id : BlockTerm<double, 3>::factor_ids()) {
    btd::for_each_entry(truth.factor(id), [&](double& x) { x = random.uniform(); });
  }

  const auto fit =
      btd::factorize<BlockTerm>(truth.full(), {3, 2}, btd::nonnegative, {.target_error = 1e-4});

  std::cout << fit.summary;
  return fit.summary.stop_reason == btd::StopReason::target_reached ? 0 : 1;
}
