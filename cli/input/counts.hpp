#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "btd/core/matrix_ref.hpp"
#include "input/data_file.hpp"

namespace btd::cli {

/// Gene counts with what their files say of them. Lists are empty where the files say nothing.
struct Counts {
  SparseTensor<float> values;  ///< Genes by locations, as far as the format tells.
  std::vector<std::string> genes = {};
  std::vector<std::string> locations = {};
  Matrix<double> positions = {};
  /// What was chosen or left out, a sentence each.
  std::vector<std::string> notes = {};

  void transpose();
  /// Removes the other locations, with their names. There must be no positions yet.
  void keep_locations(const std::vector<char>& is_kept);
  void zero_other_rows(const std::vector<char>& is_gene);
  /// Zeroes the rows whose 10x feature type is not gene expression, if some are.
  void keep_genes(const std::vector<std::string>& feature_types);
};

/// The nonzeros of a matrix.
SparseTensor<float> as_counts(const DataValues& values);

/// AnnData's .h5ad or a 10x .h5, by its contents. `variable` names another matrix than the counts.
/// Refusals give the cause without the file's name.
Counts read_hdf5_counts(const std::filesystem::path& path, const std::string& variable);

}  // namespace btd::cli
