#include "spatial/name_files.hpp"

#include <algorithm>
#include <array>

#include "btd/io/text_lines.hpp"
#include "input/streams.hpp"
#include "input/table.hpp"
#include "spatial/first_existing.hpp"
#include "usage_error.hpp"

namespace btd::cli {
namespace {

/// The lines of a file of names, whose first cells may be ids or row numbers.
class NameFile {
 public:
  NameFile(const std::filesystem::path& path, const TableOptions& options) : path_(path) {
    detail::naming_file(path, [&] {
      TableReader reader(path, {.encoding = options.encoding});
      for (TableRow row; reader.next(row);) lines_.emplace_back(row.cells).resize(3);
    });
  }

  [[nodiscard]] bool lists(Index count) const {
    return std::ssize(lines_) == count || (std::ssize(lines_) == count + 1 && starts_with_header());
  }

  /// The first column of text. 10x lists a gene's id, its symbol, and perhaps its type.
  [[nodiscard]] std::vector<std::string> names(Index count, bool of_genes) const {
    if (!lists(count))
      throw UsageError(detail::text("'", path_.string(), "' has ", lines_.size(),
                                    " lines, but the matrix has ", count,
                                    of_genes ? " genes" : " locations"));
    if (count == 0) return {};
    const std::vector<std::string>& last = lines_.back();
    const bool has_header = std::ssize(lines_) > count;
    const bool second_has_names = is_text(last[1]) && last[1] != lines_[has_header ? 1 : 0][1];
    const bool first_has_ids = (of_genes && !has_header) || is_number(last[0]);
    return column(second_has_names && first_has_ids ? 1 : 0, count);
  }

  [[nodiscard]] std::vector<std::string> column(std::size_t k, Index count) const {
    std::vector<std::string> cells;
    for (const auto& line : std::span(lines_).last(count)) cells.push_back(line[k]);
    return cells;
  }

 private:
  [[nodiscard]] bool starts_with_header() const {
    const std::string first = detail::lower_case(lines_.front()[0]);
    constexpr std::array words{"gene", "feature", "symbol", "name",    "barcode",
                               "cell", "spot",    "index",  "location"};
    return first.empty() || first == "x" || first == "0" || first == "v1" || first == "id" ||
           std::ranges::any_of(words, [&](const char* word) { return first.contains(word); });
  }

  std::filesystem::path path_;
  std::vector<std::vector<std::string>> lines_;
};

/// "a_b_matrix.mtx" may have its names in "a_b_features.tsv", "a_features.tsv" or "features.tsv".
std::optional<std::filesystem::path> name_file_beside(const std::filesystem::path& matrix,
                                                      std::initializer_list<const char*> names) {
  if (format_extension(matrix) != ".mtx") return std::nullopt;
  std::string prefix = matrix.filename().string();
  for (prefix.resize(std::min(prefix.rfind(".mtx") + 1, prefix.size()));;
       prefix.resize(prefix.substr(0, prefix.size() - 1).find_last_of("_-.") + 1)) {
    auto found = first_existing(matrix.parent_path(), prefix, names,
                                {".tsv.gz", ".tsv", ".csv.gz", ".csv", ".txt"});
    if (found || prefix.empty()) return found;
  }
}

}  // namespace

void add_name_files(const std::filesystem::path& matrix, const SpatialSettings& settings,
                    Counts& counts, std::vector<std::filesystem::path>& inputs) {
  const auto genes =
      settings.gene_names ? settings.gene_names : name_file_beside(matrix, {"features", "genes"});
  const auto locations = settings.location_names
                             ? settings.location_names
                             : name_file_beside(matrix, {"barcodes", "spots", "cells"});
  const Shape& shape = counts.values.shape();
  if (genes) {
    const NameFile file(inputs.emplace_back(*genes), settings.reading.table);
    if (!file.lists(shape[0]) && file.lists(shape[1])) counts.transpose();
    counts.genes = file.names(shape[0], true);
    counts.keep_genes(file.column(2, shape[0]));
  }
  if (locations)
    counts.locations =
        NameFile(inputs.emplace_back(*locations), settings.reading.table).names(shape[1], false);
}

}  // namespace btd::cli
