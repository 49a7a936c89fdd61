#include "demix/grain_table.hpp"

#include <algorithm>
#include <map>

#include "btd/io/reading.hpp"
#include "btd/io/text_lines.hpp"
#include "demix/headings.hpp"
#include "demix/workbook_layouts.hpp"
#include "input/cell_numbers.hpp"
#include "input/streams.hpp"
#include "input/summary_rows.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

/// By its heading, or because it counts the rows.
bool identifies_grains(const NamedColumns& table, std::size_t column) {
  if (heads_grain_names(table.header[column])) return true;
  Index steps = 0;
  for (std::size_t k = 1; k < table.rows.size(); ++k) {
    const std::string previous = table.rows[k - 1].cells[column].substr(0, 12);
    const long long next = std::strtoll(previous.c_str(), nullptr, 10) + 1;
    steps += table.rows[k].cells[column] == std::to_string(next) ? 1 : 0;
  }
  return steps > 10 && 10 * steps > 8 * std::ssize(table.rows);
}

std::size_t find_sample_column(const NamedColumns& table, const GrainColumns& wanted) {
  if (wanted.sample) return table.require(*wanted.sample, "--sample-column");
  if (const auto named = headed_sample_column(table, wanted)) return *named;
  std::vector<std::size_t> texts;
  for (std::size_t k = 0; k < table.header.size(); ++k) {
    if (!table.holds_numbers(k) && !identifies_grains(table, k) &&
        is_text(table.rows.front().cells[k]))
      texts.push_back(k);
  }
  if (texts.size() == 1) return texts.front();
  detail::refuse("no column is named 'sample'; choose one with --sample-column among ",
                 shortened(joined(table.header, ", "), 400));
}

/// A row of units under the header, and totals or remarks under the table.
void drop_other_rows(NamedColumns& table, std::size_t sample, std::vector<std::string>& notes) {
  std::vector<TableRow>& lines = table.rows;
  const auto is_footer = [&](const TableRow& row) {
    if (std::ranges::count(
            lines, row.cells[sample],
            [&](const TableRow& other) -> const std::string& { return other.cells[sample]; }) > 1 &&
        !row.cells[sample].empty())
      return false;
    return std::ranges::none_of(row.cells, is_number) ||
           std::ranges::any_of(row.cells, names_summary_row);
  };
  std::vector<std::string> dropped;
  if (lines.size() > 1 && lines.front().cells[sample].empty() &&
      std::ranges::none_of(lines.front().cells, is_number)) {
    dropped.push_back(table.place(lines.front()));
    lines.erase(lines.begin());
  }
  for (; lines.size() > 1 && dropped.size() < 20 && is_footer(lines.back()); lines.pop_back())
    dropped.push_back(table.place(lines.back()));
  if (!dropped.empty())
    notes.push_back("These rows are not grains, and were left out: " + joined(dropped, "; ") + ".");
}

/// A pasted name may have a no-break space, and an instrument may pad one with NUL or tabs.
std::string as_it_looks(const std::string& cell) {
  std::string name = printable(cell);
  for (std::size_t k = 0; (k = name.find("\u00A0", k)) != std::string::npos;)
    name.replace(k, 2, " ");
  return std::string(trimmed(name));
}

void read_samples(const NamedColumns& table, std::size_t column, GrainTable& found) {
  std::optional<std::size_t> named;
  for (std::size_t k = table.header.size(); k-- > 0;)
    named = k != column && !table.header[k].empty() && identifies_grains(table, k) ? k : named;
  std::map<std::string, Index> by_name;
  std::vector<Index> sizes;
  for (const TableRow& row : table.rows) {
    const std::string name = as_it_looks(row.cells[column]);
    if (name.empty())
      detail::refuse(table.place(row), " has no sample in the column '", table.header[column],
                     "'; every row needs one, so fill merged cells down");
    const auto [entry, is_new] =
        by_name.try_emplace(detail::lower_case(name), std::ssize(found.samples));
    if (is_new) found.samples.push_back(name);
    if (found.samples[entry->second] != name) {
      detail::refuse(table.place(row), " has the sample '", name, "', and an earlier one '",
                     found.samples[entry->second], "'; spell them alike, or tell them apart");
    }
    sizes.resize(found.samples.size());
    found.grains.groups.push_back(entry->second);
    found.grain_names.push_back(named ? row.cells[*named] : std::to_string(++sizes[entry->second]));
    found.places.push_back(table.place(row));
  }
}

std::vector<std::size_t> named_features(const NamedColumns& table,
                                        const std::vector<std::string>& lists) {
  std::vector<std::size_t> chosen;
  for (const std::string& list : lists) {
    for (const std::string& name : table.find(list) ? std::vector{list} : split(list, ',')) {
      const std::size_t column = table.require(name, "a feature");
      if (std::ranges::contains(chosen, column))
        detail::refuse("the feature '", name, "' is asked for twice");
      chosen.push_back(column);
    }
  }
  return chosen;
}

Matrix<double> read_columns(const NamedColumns& table, const std::vector<std::size_t>& chosen) {
  Matrix<double> values(table.rows.size(), chosen.size());
  for (Index g = 0; g < values.rows(); ++g) {
    for (Index f = 0; f < values.cols(); ++f) values(g, f) = table.number(table.rows[g], chosen[f]);
  }
  return values;
}

/// The columns of numbers that vary from grain to grain. A sample's depth or latitude does not.
std::vector<std::size_t> likely_features(const NamedColumns& table, std::size_t sample,
                                         const std::map<std::size_t, ErrorColumn>& errors,
                                         GrainTable& found) {
  std::vector<std::size_t> chosen;
  std::vector<std::string> others;
  std::vector<std::string> constant;
  for (std::size_t k = 0; k < table.header.size(); ++k) {
    if (k == sample ||
        std::ranges::any_of(errors, [&](const auto& pair) { return pair.second.column == k; }))
      continue;
    // A measurement with many cells such as "bdl" must be refused by name, not passed over.
    const Index numbers = std::ranges::count_if(
        table.rows, [&](const TableRow& row) { return is_number(row.cells[k]); });
    const bool measured = table.holds_numbers(k) || 10 * numbers > std::ssize(table.rows);
    if (!measured || identifies_grains(table, k) || heads_laboratory_records(table.header[k])) {
      if (!table.header[k].empty()) others.push_back(table.header[k]);
    } else if (demix::detail::varies_within_groups({read_columns(table, {k}), found.grains.groups},
                                                   0)) {
      chosen.push_back(table.require(table.header[k], "a feature"));
    } else {
      constant.push_back(table.header[k]);
    }
  }
  if (!others.empty())
    found.notes.push_back(
        "These columns are not measurements, and were left out: " + joined(others, ", ") + ".");
  if (!constant.empty())
    found.notes.push_back("These columns do not vary within any sample, and were left out: " +
                          joined(constant, ", ") + ".");
  if (chosen.empty())
    detail::refuse("no column holds numbers that vary within a sample. ", joined(found.notes, " "));
  return chosen;
}

void read_uncertainties(const NamedColumns& table, const std::vector<std::size_t>& chosen,
                        const std::map<std::size_t, ErrorColumn>& errors, GrainTable& found) {
  demix::Grains& grains = found.grains;
  for (Index f = 0; f < grains.features(); ++f) {
    const auto pair = errors.find(chosen[f]);
    if (pair == errors.end() || std::ranges::contains(chosen, pair->second.column)) continue;
    const auto [column, sigmas, percent] = pair->second;
    if (grains.uncertainties.size() == 0)
      grains.uncertainties.setZero(grains.size(), grains.features());
    for (Index g = 0; g < grains.size(); ++g) {
      grains.uncertainties(g, f) = table.number(table.rows[g], column) / sigmas *
                                   (percent ? std::abs(grains.values(g, f)) / 100 : 1);
    }
    found.notes.push_back(detail::text("The column '", table.header[column],
                                       "' was taken for the uncertainty of ", found.features[f],
                                       ", at ", sigmas, " sigma", percent ? ", in percent." : "."));
  }
}

GrainTable read_grains(const std::filesystem::path& path, const GrainColumns& wanted) {
  detail::open_file(path);
  GrainTable found;
  const std::string format = format_extension(path);
  if (format == ".xls" || format == ".ods") detail::refuse("save it as .xlsx or CSV");
  const bool is_workbook = format == ".xlsx" || format == ".xlsm";
  NamedColumns table = is_workbook ? read_grain_workbook(path, wanted, found.notes)
                                   : read_named_columns(path, wanted.table);
  if (std::ranges::none_of(table.header, is_text))
    detail::refuse("its first row must name the columns: the sample, and each feature");
  if (table.rows.empty()) detail::refuse("it has a header, but no grains");
  if (std::ssize(table.header) > 5 * demix::max_features)
    detail::refuse("it has ", table.header.size(),
                   " columns, but a table of grains has a row for each grain, and at most ",
                   demix::max_features, " features");

  const std::size_t sample = find_sample_column(table, wanted);
  if (!wanted.sample && !detail::lower_case(table.header[sample]).starts_with("sample")) {
    found.notes.push_back("The column '" + table.header[sample] +
                          "' was taken for the samples; --sample-column chooses another.");
  }
  drop_other_rows(table, sample, found.notes);
  read_samples(table, sample, found);
  const auto errors = find_error_columns(table, wanted);
  const std::vector<std::size_t> chosen = wanted.features.empty()
                                              ? likely_features(table, sample, errors, found)
                                              : named_features(table, wanted.features);
  for (const std::size_t column : chosen) found.features.push_back(table.header[column]);
  found.grains.values = read_columns(table, chosen);
  read_uncertainties(table, chosen, errors, found);
  return found;
}

}  // namespace

std::size_t GrainTable::feature(std::string_view name, std::string_view option) const {
  const auto found = NamedColumns{features, {}, {}, {}}.find(name);
  if (!found)
    reject("the feature of " + std::string(option), name, "one of: " + joined(features, ", "));
  return *found;
}

Index GrainTable::missing_values(Index feature) const {
  return grains.values.col(feature).array().isNaN().count();
}

GrainTable read_grain_table(const std::filesystem::path& path, const GrainColumns& wanted) {
  return detail::naming_file(path, [&] { return read_grains(path, wanted); });
}

}  // namespace btd::cli
