#pragma once

// What the snippets in the manual take as given.

#include <Eigen/SparseCore>
#include <btd/btd.hpp>
#include <cassert>
#include <iostream>

/// Stands for any way of getting data.
struct Loaded {
  operator Eigen::Tensor<double, 3>() const;
  operator Eigen::SparseMatrix<double>() const;
};
Loaded load();

extern Eigen::Tensor<double, 3> Y;
extern Eigen::Tensor<double, 3> known_sources;
extern Eigen::MatrixXd guessed_weights;
extern Eigen::MatrixXf samples;
