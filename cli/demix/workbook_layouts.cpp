#include "demix/workbook_layouts.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>

#include "btd/io/text_lines.hpp"
#include "demix/headings.hpp"
#include "input/cell_numbers.hpp"
#include "input/xlsx.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

/// A sheet without its title, and with its header apart. That is empty if it starts with numbers.
struct Block {
  std::string name;
  NamedColumns table;
  std::size_t width = 0;

  explicit Block(Sheet sheet) : name(sheet.name), table{{}, std::move(sheet.rows), {}, {}} {
    std::vector<TableRow>& lines = table.rows;
    const auto filled = [](const TableRow& row) {
      return row.cells.size() - std::ranges::count(row.cells, "");
    };
    const std::size_t fullest =
        lines.empty() ? 0 : filled(*std::ranges::max_element(lines, {}, filled));
    // A title may hold a year, and a header a heading such as 238.
    const auto first_data = std::ranges::find_if(lines, [&](const TableRow& row) {
      const bool has_text = std::ranges::any_of(row.cells, is_text);
      const bool is_title = has_text && 2 * filled(row) < fullest && &row == lines.data();
      const bool is_header =
          has_text && &row == lines.data() && headed_sample_column({row.cells, {}, {}, {}}, {}) &&
          (lines.size() < 2 || std::ranges::count_if(row.cells, is_text) >
                                   std::ranges::count_if(lines[1].cells, is_text));
      return std::ranges::any_of(row.cells, is_number) && !is_title && !is_header;
    });
    const auto header = std::ranges::max_element(lines.begin(), first_data, {}, filled);
    if (header != first_data && first_data != lines.end() &&
        2 * filled(*header) > filled(*first_data))
      table.header = header->cells;
    lines.erase(lines.begin(), first_data);
    for (const TableRow& row : lines)
      width = std::max({width, row.cells.size(), table.header.size()});
    for (TableRow& row : lines) row.cells.resize(width);
    if (!table.header.empty()) table.header.resize(width);
  }

  [[nodiscard]] bool has_text() const {
    return std::ranges::any_of(
        table.rows, [](const TableRow& row) { return std::ranges::any_of(row.cells, is_text); });
  }

  [[nodiscard]] bool has_text_column() const {
    for (std::size_t k = 0; k < width; ++k) {
      if (!table.holds_numbers(k) && std::ranges::any_of(table.rows, [&](const TableRow& row) {
            return is_text(row.cells[k]);
          }))
        return true;
    }
    return false;
  }
};

/// `place(row, column)` names a cell.
void read_numbers_as_stored(NamedColumns& table,
                            const std::function<std::string(const TableRow&, std::size_t)>& place) {
  table.number = [place](const TableRow& row, std::size_t column) {
    const std::string& cell = row.cells[column];
    double value = std::numeric_limits<double>::quiet_NaN();
    if (is_missing(cell) || std::from_chars(cell.data(), cell.data() + cell.size(), value) ==
                                std::from_chars_result{cell.data() + cell.size(), {}})
      return value;
    detail::refuse(place(row, column), ": ", detail::excerpt(cell),
                   " is not a number; a missing value is blank or NA");
  };
}

NamedColumns one_table(Block block) {
  read_numbers_as_stored(block.table, [name = block.name](const TableRow& row, std::size_t column) {
    return cell_place(name, row.line, column);
  });
  block.table.place = [name = block.name](const TableRow& row) {
    return detail::text("sheet '", name, "', row ", row.line);
  };
  return std::move(block.table);
}

/// A grain is one cell of every sheet.
NamedColumns join_features(const std::vector<Block>& blocks) {
  const Block& first = blocks.front();
  std::vector<std::string> samples = first.table.header;
  for (std::size_t k = samples.size();
       k < std::ranges::max_element(blocks, {}, &Block::width)->width; ++k)
    samples.push_back("Sink " + std::to_string(k + 1));
  NamedColumns table{{"sample"}, {}, {}, {}};
  std::map<std::pair<std::size_t, Index>, TableRow> grains;
  for (const Block& block : blocks) {
    if (block.table.header != first.table.header)
      detail::refuse("the sheets '", first.name, "' and '", block.name,
                     "' have different headers, so their columns may be different samples");
    table.header.push_back(block.name);
    for (const TableRow& row : block.table.rows) {
      for (std::size_t k = 0; k < block.width; ++k) {
        if (row.cells[k].empty() || (!samples[k].empty() && heads_grain_names(samples[k])))
          continue;
        // Sheets may differ in what stands above their numbers.
        const Index below_top = row.line - block.table.rows.front().line;
        TableRow& grain =
            grains.try_emplace({k, below_top}, TableRow{row.line, {samples[k]}}).first->second;
        if (std::ssize(grains) * std::ssize(blocks) > demix::max_measurements)
          detail::refuse("its ", blocks.size(), " sheets of features make more than ",
                         demix::max_measurements, " values");
        grain.cells.resize(blocks.size() + 1);
        grain.cells[table.header.size() - 1] = row.cells[k];
      }
    }
  }
  for (auto& [cell, grain] : grains) table.rows.push_back(std::move(grain));
  read_numbers_as_stored(
      table, [samples, sheets = table.header](const TableRow& row, std::size_t column) {
        return cell_place(sheets[column], row.line,
                          std::ranges::find(samples, row.cells[0]) - samples.begin());
      });
  table.place = [](const TableRow& row) {
    return detail::text("row ", row.line, " of ", row.cells[0]);
  };
  return table;
}

NamedColumns join_samples(std::vector<Block>& blocks) {
  NamedColumns table{blocks.front().table.header, {}, {}, {}};
  for (Block& block : blocks) {
    if (block.table.header.empty() || block.table.header != table.header) {
      detail::refuse("each sample's sheet needs the same header of features, but '", block.name,
                     "' has ", block.table.header.empty() ? "none" : "another");
    }
    for (TableRow& row : block.table.rows)
      table.rows.emplace_back(std::move(row)).cells.push_back(block.name);
  }
  table.header.emplace_back("sample");
  read_numbers_as_stored(table, [](const TableRow& row, std::size_t column) {
    return cell_place(row.cells.back(), row.line, column);
  });
  table.place = [](const TableRow& row) {
    return detail::text("sheet '", row.cells.back(), "', row ", row.line);
  };
  return table;
}

/// Samples may be named by numbers, which then stand at the top of every sheet.
void take_numbered_headers(std::vector<Block>& blocks) {
  const std::vector<std::string> top = blocks.front().table.rows.front().cells;
  const auto starts_alike = [&](const Block& block) {
    return block.table.header.empty() && block.table.rows.size() > 1 &&
           block.table.rows.front().cells == top;
  };
  if (blocks.size() < 2 || !std::ranges::all_of(blocks, starts_alike)) return;
  for (Block& block : blocks) {
    block.table.header = top;
    block.table.rows.erase(block.table.rows.begin());
  }
}

std::string sheet_names(const std::vector<Block>& blocks) {
  std::vector<std::string> names(blocks.size());
  std::ranges::transform(blocks, names.begin(), &Block::name);
  return shortened(joined(names, ", "), 400);
}

}  // namespace

NamedColumns read_grain_workbook(const std::filesystem::path& path, const GrainColumns& wanted,
                                 std::vector<std::string>& notes) {
  std::vector<Block> blocks;
  for (Sheet& sheet : read_workbook(path)) blocks.emplace_back(std::move(sheet));
  if (wanted.sheet) {
    const auto found = std::ranges::find(blocks, *wanted.sheet, &Block::name);
    if (found == blocks.end())
      detail::refuse("it has no sheet '", *wanted.sheet, "'; its sheets are ", sheet_names(blocks));
    return one_table(std::move(*found));
  }
  std::erase_if(blocks, [](const Block& block) { return block.table.rows.empty(); });
  if (blocks.empty()) detail::refuse("no sheet holds numbers");
  const auto leave_out = [&](const auto& is_other) {
    std::vector<Block> others;
    std::ranges::copy_if(blocks, std::back_inserter(others), is_other);
    if (!others.empty())
      notes.push_back("These sheets hold no grains, and were left out: " + sheet_names(others) +
                      ".");
    std::erase_if(blocks, is_other);
  };

  const auto is_table = [&](const Block& block) {
    return headed_sample_column(block.table, wanted).has_value();
  };
  const auto tables = std::ranges::count_if(blocks, is_table);
  const bool first_is_table = is_table(blocks.front()) || (!wanted.sheets && blocks.size() == 1 &&
                                                           !blocks.front().table.header.empty());
  const auto table = first_is_table ? blocks.begin() : std::ranges::find_if(blocks, is_table);
  // Sheets of features may be followed by a table about the samples, which is much shorter.
  if (wanted.sheets != SheetRole::feature && table != blocks.end() &&
      table->table.rows.size() >= blocks.front().table.rows.size()) {
    if (tables > 1)
      detail::refuse("several sheets could be the table of grains; choose with --sheet among ",
                     sheet_names(blocks));
    leave_out([name = table->name](const Block& block) { return block.name != name; });
    return one_table(std::move(blocks.front()));
  }
  if (!wanted.sheets && !blocks.front().table.header.empty()) {
    detail::refuse(
        "its first sheet has no column of samples; give --sheet-per feature or --sheet-per sample "
        "to say "
        "what each sheet is, or --sheet and --sample-column for one table");
  }
  if (wanted.sheets == SheetRole::sample) return join_samples(blocks);
  leave_out([](const Block& block) { return block.has_text_column(); });
  if (blocks.empty())
    detail::refuse(
        "no sheet is a table with a column named 'sample', or a block of numbers with a column for "
        "each sample; --sheet and --sample-column can name a table");
  std::vector<std::size_t> widths(blocks.size());
  std::ranges::transform(blocks, widths.begin(), &Block::width);
  std::ranges::sort(widths);
  leave_out([width = widths[widths.size() / 2]](const Block& block) {
    return block.width > width || (block.width < width && block.has_text());
  });
  if (!wanted.sheets && std::ranges::all_of(blocks, [](const Block& block) {
        return detail::lower_case(block.name).starts_with("sink") ||
               detail::lower_case(block.name).starts_with("sample");
      })) {
    detail::refuse(
        "its sheets seem to be samples; give each a header of features, and use --sheet-per "
        "sample");
  }
  take_numbered_headers(blocks);
  return join_features(blocks);
}

}  // namespace btd::cli
