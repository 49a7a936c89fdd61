#include "input/table.hpp"

#include <utility>

#include "input/streams.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

std::vector<std::string> first_lines(DecodedLines& lines) {
  constexpr std::size_t enough_bytes = std::size_t{1} << 16;
  constexpr std::size_t enough_lines = 12;
  std::vector<std::string> first;
  std::size_t bytes = 0;
  for (std::string line;
       (bytes < enough_bytes || first.size() < enough_lines) && lines.next(line);) {
    bytes += line.size();
    first.push_back(line);
  }
  return first;
}

/// How many numbers a separator sets free, then how many rows it splits. Counting separators would
/// be misled by decimal commas, and by semicolons inside names.
std::pair<Index, Index> separator_score(char separator, const std::vector<std::string>& lines) {
  std::pair<Index, Index> score;
  RowSplitter splitter(separator);
  for (const std::string& line : lines) {
    try {
      if (!splitter.feed(line) || splitter.row().cells.size() < 2) continue;
    } catch (const InvalidArgument&) {
      splitter = RowSplitter(separator);
      continue;
    }
    score.first += std::ranges::count_if(splitter.row().cells, is_number);
    ++score.second;
  }
  return score;
}

char likeliest_separator(const std::vector<std::string>& lines, bool may_be_space) {
  char best = '\t';
  std::pair<Index, Index> best_score;
  for (const char separator : std::string_view(may_be_space ? "\t;,| " : "\t;,|")) {
    const auto score = separator_score(separator, lines);
    if (score <= best_score) continue;
    best = separator;
    best_score = score;
  }
  return best;
}

/// The median number of cells in the later rows, which titles do not reach.
std::size_t usual_cell_count(std::span<const TableRow> sample) {
  std::vector<std::size_t> counts;
  for (const TableRow& row : sample.subspan(sample.size() / 2)) counts.push_back(row.cells.size());
  std::ranges::sort(counts);
  return counts[counts.size() / 2];
}

std::size_t table_width(std::span<const TableRow> sample) {
  std::size_t widest = 0;
  for (const TableRow& row : sample) widest = std::max(widest, row.filled_width());
  return std::min(widest, usual_cell_count(sample));
}

/// A title is words that do not line up with the table below. A row of data always stays.
bool is_title(const TableRow& row, std::span<const TableRow> below) {
  const std::size_t filled = row.filled_width();
  const std::size_t width = table_width(below);
  if (!is_text(row.cells.front()) || filled == width) return false;
  if (row.cells.front().starts_with('#')) return true;
  if (std::ranges::any_of(row.cells, is_number)) return false;
  const bool header_follows = std::ranges::none_of(below.front().cells, is_number);
  // A header may lack the corner cell, as R writes it, or name columns that are blank so far.
  return header_follows || filled + 1 < width;
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, const TableOptions& options)
    : lines_(path, options.encoding) {
  const std::vector<std::string> first = first_lines(lines_);
  const std::string format = format_extension(path);
  const char separator = options.separator
                             ? *options.separator
                             : likeliest_separator(first, format != ".csv" && format != ".tsv");
  splitter_ = RowSplitter(separator);
  for (const std::string& line : first) {
    if (splitter_.feed(line)) sample_.push_back(std::move(splitter_.row()));
  }
  for (TableRow row; sample_.size() < 2 && read_row(row);) sample_.push_back(row);
  if (sample_.empty()) detail::refuse("it holds no rows");

  // Each title is judged against all the rows below it, so their number is bounded.
  constexpr Index most_titles = 500;
  auto start = sample_.begin();
  const auto last = start + std::min(most_titles, std::ssize(sample_) - 1);
  while (start != last && is_title(*start, {start + 1, sample_.end()})) ++start;
  sample_.erase(sample_.begin(), start);
  width_ = table_width(sample_);
  style_ = NumberStyle(options.decimal_mark, separator, sample_);
}

bool TableReader::next(TableRow& row) {
  if (sample_given_ == sample_.size()) return read_row(row);
  row = sample_[sample_given_++];
  return true;
}

void TableReader::require_width(const TableRow& row) const {
  if (row.cells.size() >= width_ && row.filled_width() <= width_) return;
  const std::size_t count = row.cells.size() < width_ ? row.cells.size() : row.filled_width();
  detail::refuse("line ", row.line, " has ", counted(static_cast<Index>(count), "cell"),
                 ", but the table has ", counted(static_cast<Index>(width_), "column"),
                 "; correct or remove the line, or give --separator");
}

bool TableReader::read_row(TableRow& row) {
  while (lines_.next(line_)) {
    if (!splitter_.feed(line_)) continue;
    std::swap(row, splitter_.row());
    return true;
  }
  splitter_.finish();
  return false;
}

}  // namespace btd::cli
