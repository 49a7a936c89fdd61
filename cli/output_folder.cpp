#include "output_folder.hpp"

#include "btd/io/saved_file.hpp"
#include "text.hpp"
#include "usage_error.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <system_error>
#include <utility>

#include <sys/file.h>

namespace btd::cli {
namespace {

namespace fs = std::filesystem;

constexpr auto summary_name = "summary.json";
constexpr auto staging_name = ".btd-partial";

/// The files that a summary says its run wrote; none if it is absent or someone else's.
std::vector<std::string> files_listed_in(const fs::path& summary_path) {
  if (!fs::is_regular_file(summary_path)) {
    return {};
  }
  try {
    const auto summary = nlohmann::ordered_json::parse(std::ifstream(summary_path));
    if (summary.at("program") == "btd") {
      return summary.at("files").get<std::vector<std::string>>();
    }
    return {};
  } catch (const nlohmann::ordered_json::exception&) {
    return {};
  }
}

struct Move {
  fs::path from;
  fs::path to;
};

void move_all_or_none(const std::vector<Move>& moves) {
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    std::error_code error;
    fs::rename(move->from, move->to, error);
    if (error) {
      const auto what = "cannot move " + move->from.string() + " to " + move->to.string();
      for (std::error_code ignored; move != moves.begin();) {
        --move;
        fs::rename(move->to, move->from, ignored);
      }
      throw std::system_error(error, what);
    }
  }
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder, std::vector<fs::path> inputs, NameTest is_result)
    : folder_(std::move(folder)), inputs_(std::move(inputs)), is_result_(std::move(is_result)) {
  try {
    claim();
  } catch (const fs::filesystem_error& error) {
    clean_up();
    throw UsageError("cannot write to the folder '" + folder_.string() +
                     "': " + error.code().message());
  }
}

OutputFolder::~OutputFolder() { clean_up(); }

void OutputFolder::claim() {
  for (auto path = folder_; !path.empty() && !fs::exists(fs::symlink_status(path));
       path = path.parent_path()) {
    created_folders_.push_back(path);
  }
  fs::create_directories(folder_);

  // Some network file systems have no locks; only a lock that is taken is a reason to refuse.
  if (flock(lock_.emplace(folder_).get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError("another btd run is writing to '" + folder_.string() +
                     "'; wait for it or choose another --out");
  }
  std::ignore = files_to_replace();  // Refuse now rather than after the solve.

  staging_ = folder_ / staging_name;
  fs::remove_all(staging_);  // Left by a run that was killed.
  fs::create_directories(staging_ / "earlier");
}

void OutputFolder::clean_up() noexcept {
  std::error_code ignored;
  if (!staging_.empty()) {
    fs::remove_all(staging_, ignored);
  }
  for (const auto& path : created_folders_) {
    fs::remove(path, ignored);  // Removes a folder only if it is empty.
  }
}

std::vector<std::string> OutputFolder::files_to_replace() const {
  const auto listed = files_listed_in(folder_ / summary_name);
  std::vector<std::string> names;
  // Walking the folder, not the list, keeps an edited summary from reaching outside it.
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const auto name = entry.path().filename().string();
    const bool from_earlier_run = std::ranges::contains(listed, name) && entry.is_regular_file();
    if (!from_earlier_run && name != summary_name && !is_result_(name)) {
      continue;
    }
    const auto is_this_entry = [&](const fs::path& input) {
      std::error_code ignored;
      return fs::equivalent(entry.path(), input, ignored);
    };
    if (std::ranges::any_of(inputs_, is_this_entry)) {
      throw UsageError("the results would replace the input, " + entry.path().string() +
                       "; choose another --out");
    }
    if (!from_earlier_run) {
      throw UsageError(entry.path().string() +
                       " has the name of a result, but no summary.json from btd lists it; "
                       "move it or choose another --out");
    }
    names.insert(name == summary_name ? names.begin() : names.end(), name);
  }
  return names;
}

void OutputFolder::write(const std::string& name,
                         const std::function<void(std::ostream&)>& contents) {
  const auto path = staging_ / name;
  std::ofstream file(path, std::ios::binary);
  contents(file);
  file.close();
  // Some file systems report a full disk only when the data is flushed to it.
  if (!file || fsync(detail::Descriptor(path).get()) != 0) {
    const std::error_code cause(errno, std::generic_category());
    throw std::system_error(cause, "cannot write " + (folder_ / name).string());
  }
  written_.push_back(name);
}

void OutputFolder::commit(const nlohmann::ordered_json& outcome) {
  // It comes first, where the library can read it without a JSON parser.
  nlohmann::ordered_json summary{{"format_version", saved_format_version}};
  summary.update(outcome);
  summary["program"] = "btd";
  summary["files"] = written_;
  summary["files"].push_back(summary_name);
  write(summary_name, [&](std::ostream& out) {
    // File names need not be UTF-8, but JSON must be.
    out << summary.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) << '\n';
  });

  // Every old file leaves before a new one arrives. summary.json leaves first and arrives last,
  // so whenever it is there, so is the whole of its run.
  std::vector<Move> moves;
  for (const auto& name : files_to_replace()) {
    moves.push_back({folder_ / name, staging_ / "earlier" / name});
  }
  for (const auto& name : written_) {
    moves.push_back({staging_ / name, folder_ / name});
  }
  move_all_or_none(moves);
}

void announce_results(const OutputSettings& output,
                      std::initializer_list<std::vector<std::string>> remarks) {
  for (const auto& sentences : remarks) {
    for (const std::string& sentence : sentences) std::cout << printable(sentence) << '\n';
  }

  std::cout << "Results: " << output.folder.string() << '\n';
  if (output.report) std::cout << "Report:  " << (output.folder / report_name).string() << '\n';
}

}  // namespace btd::cli
