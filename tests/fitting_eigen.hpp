#pragma once

#include "btd/models/tucker1.hpp"
#include "btd/solve/options.hpp"

// `factorize` on Eigen's own types, defined in fitting_double.cpp.
namespace btd::test {

using RowMajorMap = Eigen::TensorMap<const Eigen::Tensor<double, 3, Eigen::RowMajor>>;

/// Under Feasible::nonnegative.
Tucker1<double, 2> fit_eigen(const Eigen::MatrixXd& Y, int rank, const Options& options);

/// Under Feasible::densities.
Tucker1<double, 3> fit_eigen(const RowMajorMap& Y, int rank, const Options& options);

}  // namespace btd::test
