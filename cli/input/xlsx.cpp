#include "input/xlsx.hpp"

#include <algorithm>
#include <pugixml.hpp>
#include <string_view>
#include <utility>

#include "btd/io/reading.hpp"
#include "input/streams.hpp"
#include "input/zip_archive.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

constexpr std::size_t most_sheet_columns = 16'384;

/// Counts what a workbook unpacks to, and refuses it before that gets out of proportion.
class WorkbookBudget {
 public:
  explicit WorkbookBudget(Index file_bytes) : file_bytes_(file_bytes) {}

  /// XML, or a shared text each time that a cell uses it.
  void add_text(Index bytes) {
    constexpr Index most = 2'000'000'000;
    text_bytes_ += bytes;
    if (text_bytes_ > most || unpacks_too_far(file_bytes_, text_bytes_))
      detail::refuse("it unpacks to more than btd reads from a workbook; save the table as CSV");
  }

  /// Counts a filled cell, by which its sheet spans `area` cells. False if that is too many: the
  /// layouts fill in every blank.
  [[nodiscard]] bool add_cell(std::size_t area) {
    constexpr std::size_t always_allowed = 2'000'000;
    constexpr std::size_t for_each_filled = 20;
    constexpr std::size_t most = 50'000'000;
    sheet_area_ = area;
    return earlier_area_ + area <= std::min(always_allowed + for_each_filled * ++filled_, most);
  }

  void end_sheet() { earlier_area_ += std::exchange(sheet_area_, 0); }

 private:
  Index file_bytes_;
  Index text_bytes_ = 0;
  std::size_t filled_ = 0;
  std::size_t sheet_area_ = 0;
  std::size_t earlier_area_ = 0;
};

pugi::xml_document load_part(const ZipArchive& archive, const std::string& name,
                             WorkbookBudget& budget) {
  if (!archive.contains(name)) detail::refuse("it is not an Excel workbook: it has no ", name);
  const ZipArchive::Member member = archive.open(name);
  budget.add_text(member.size);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load(*member.stream);
  if (!parsed) detail::refuse("its part ", name, " is damaged: ", parsed.description());
  return document;
}

/// Some writers put a namespace prefix on every name.
std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

pugi::xml_node child_named(pugi::xml_node node, std::string_view name) {
  return node.find_child([&](pugi::xml_node child) { return local_name(child.name()) == name; });
}

/// Plain text, or runs of formatted text.
std::string text_of(pugi::xml_node item) {
  std::string text;
  for (const pugi::xml_node child : item.children()) {
    if (local_name(child.name()) == "t") text += child.child_value();
    if (local_name(child.name()) == "r") text += child_named(child, "t").child_value();
  }
  return text;
}

std::string cell_text(pugi::xml_node cell, const std::vector<std::string>& shared,
                      WorkbookBudget& budget) {
  const std::string_view type = cell.attribute("t").value();
  const pugi::xml_text value = child_named(cell, "v").text();
  if (type == "inlineStr") return text_of(child_named(cell, "is"));
  if (!value && !child_named(cell, "f").empty() && type != "str")
    return "a formula that has not been calculated";
  if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
  if (type != "s" || !value) return value.get();
  if (value.as_ullong() >= shared.size())
    detail::refuse("cell ", cell.attribute("r").value(), " refers to a text that is missing");
  budget.add_text(std::ssize(shared[value.as_ullong()]));
  return shared[value.as_ullong()];
}

/// From a reference such as AB12, or else the `next` one.
std::size_t column_of(std::string_view reference, std::size_t next) {
  std::size_t column = 0;
  for (const char letter : reference) {
    if (letter < 'A' || letter > 'Z' || column > most_sheet_columns) break;
    column = 26 * column + static_cast<std::size_t>(letter - 'A' + 1);
  }
  return column > 0 ? column - 1 : next;
}

std::string column_letters(std::size_t column) {
  std::string letters;
  for (std::size_t left = column + 1; left > 0; left = (left - 1) / 26)
    letters.insert(letters.begin(), static_cast<char>('A' + (left - 1) % 26));
  return letters;
}

Sheet read_sheet(const std::string& name, pugi::xml_node worksheet,
                 const std::vector<std::string>& shared, WorkbookBudget& budget) {
  Sheet sheet{name, {}};
  std::size_t width = 0;
  Index line = 0;
  for (const pugi::xml_node stored : child_named(worksheet, "sheetData").children()) {
    TableRow row{line = stored.attribute("r").as_int(static_cast<int>(line % 2'000'000) + 1), {}};
    std::size_t column = 0;
    for (const pugi::xml_node cell : stored.children()) {
      column = column_of(cell.attribute("r").value(), column) + 1;
      const std::string text(trimmed(cell_text(cell, shared, budget)));
      if (text.empty()) continue;
      width = std::max(width, column);
      if (column > most_sheet_columns || !budget.add_cell(width * (sheet.rows.size() + 1))) {
        detail::refuse("sheet ", detail::excerpt(name), " reaches column ",
                       column_letters(width - 1), ", and by row ", line,
                       " spans more cells than btd reads from a workbook; "
                       "clear any stray cell, or save the table as CSV");
      }
      row.cells.resize(std::max(row.cells.size(), column));
      row.cells[column - 1] = text;
    }
    if (!row.cells.empty()) sheet.rows.push_back(std::move(row));
  }
  budget.end_sheet();
  return sheet;
}

}  // namespace

std::size_t Sheet::width() const {
  std::size_t widest = 0;
  for (const TableRow& row : rows) widest = std::max(widest, row.cells.size());
  return widest;
}

std::vector<Sheet> read_workbook(const std::filesystem::path& path) {
  const ZipArchive archive(path);
  WorkbookBudget budget(archive.bytes());
  const pugi::xml_document workbook = load_part(archive, "xl/workbook.xml", budget);
  const pugi::xml_document links = load_part(archive, "xl/_rels/workbook.xml.rels", budget);
  const auto part_of = [&](pugi::xml_node link) {
    const std::string target = link.attribute("Target").value();
    return load_part(archive, target.starts_with('/') ? target.substr(1) : "xl/" + target, budget);
  };

  std::vector<std::string> shared;
  for (const pugi::xml_node link : links.document_element().children()) {
    if (!std::string_view(link.attribute("Type").value()).ends_with("/sharedStrings")) continue;
    const pugi::xml_document strings = part_of(link);
    for (const pugi::xml_node item : strings.document_element().children())
      shared.push_back(text_of(item));
  }

  std::vector<Sheet> sheets;
  for (const pugi::xml_node sheet : child_named(workbook.document_element(), "sheets").children()) {
    if (std::string_view(sheet.attribute("state").as_string("visible")) != "visible") continue;
    const pugi::xml_attribute id = sheet.find_attribute(
        [](pugi::xml_attribute one) { return local_name(one.name()) == "id"; });
    const pugi::xml_document part =
        part_of(links.document_element().find_child_by_attribute("Id", id.value()));
    sheets.push_back(
        read_sheet(sheet.attribute("name").value(), part.document_element(), shared, budget));
  }
  return sheets;
}

std::string cell_place(const std::string& sheet, Index line, std::size_t column) {
  return detail::text("sheet '", sheet, "', cell ", column_letters(column), line);
}

}  // namespace btd::cli
