#pragma once

// Checkpoints in a folder. Needs POSIX. Not part of btd.hpp.

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "btd/io/saved_file.hpp"
#include "btd/strategies/choices.hpp"
#include "btd/strategies/saved_format.hpp"

namespace btd {
namespace detail {

/// A file for each fit, and in a team for each process. A team's files cannot all be replaced at
/// once, so each new one waits beside the old until all are written.
class CheckpointFolder final : public Checkpoints {
 public:
  CheckpointFolder(std::filesystem::path folder, double seconds)
      : folder_(std::move(folder)), interval_(seconds) {
    if (!(seconds >= 0))
      refuse("the time between checkpoints is ", seconds, ", but must be 0 or more");
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (!error && ::access(folder_.c_str(), W_OK) != 0)
      error.assign(errno, std::generic_category());
    if (error) refuse("cannot write checkpoints to '", folder_.string(), "': ", error.message());
  }

  bool due(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    return Clock::now() - fits_[name].saved_at >= interval_;
  }

  bool recover(const std::string& name, const Team* team) override {
    const std::filesystem::path path = path_of(name, team);
    std::int64_t placed = 0;
    std::int64_t waiting = 0;
    check_together(team, [&] {
      placed = serial_of(path, team);
      waiting = serial_of(waiting_beside(path), team);
    });
    const auto complete = static_cast<std::int64_t>(
        smallest_of(team, static_cast<double>(std::max(placed, waiting))));
    check_together(team, [&] {
      if (placed > complete)
        refuse("another process lacks its part of the checkpoint '", path.string(),
               "': restore it, or remove all the parts");
    });
    if (waiting > 0 && waiting == complete) move_into_place(waiting_beside(path), path);
    std::filesystem::remove(waiting_beside(path));
    note_save(name, complete);
    return complete > 0;
  }

  void load(const std::string& name, const Team* team, const Contents& contents) override {
    check_together(team, [&] {
      read_saved_file(path_of(name, team), [&](Archive& archive) {
        SaveStamp().transfer(archive);
        contents(archive);
      });
    });
  }

  void save(const std::string& name, const Team* team, const Contents& contents) override {
    const std::filesystem::path path = path_of(name, team);
    SaveStamp stamp{last_serial(name) + 1, size_of(team)};
    write_saved_file(team != nullptr ? waiting_beside(path) : path, [&](Archive& archive) {
      stamp.transfer(archive);
      contents(archive);
    });
    if (team != nullptr) {
      team->wait_for_all();
      move_into_place(waiting_beside(path), path);
    }
    note_save(name, stamp.serial);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct LastSave {
    std::int64_t serial = 0;
    Clock::time_point saved_at;
  };

  static int size_of(const Team* team) { return team != nullptr ? team->size() : 1; }

  [[nodiscard]] std::filesystem::path path_of(const std::string& name, const Team* team) const {
    return folder_ / (team != nullptr && team->rank() > 0
                          ? text(name, "-part-", team->rank(), ".btd")
                          : name + ".btd");
  }

  static std::filesystem::path waiting_beside(const std::filesystem::path& path) {
    return path.string() + ".next";
  }

  /// 0 if there is no such file.
  static std::int64_t serial_of(const std::filesystem::path& path, const Team* team) {
    SaveStamp stamp;
    if (!std::filesystem::exists(path)) return 0;
    read_saved_file(path, [&](Archive& archive) {
      stamp.transfer(archive);
      if (stamp.processes != size_of(team))
        refuse("it is a checkpoint of ", stamp.processes,
               stamp.processes == 1 ? " process" : " processes", ": resume with as many");
    });
    return stamp.serial;
  }

  std::int64_t last_serial(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    return fits_[name].serial;
  }

  void note_save(const std::string& name, std::int64_t serial) {
    const std::scoped_lock lock(mutex_);
    fits_[name] = {serial, Clock::now()};
  }

  std::filesystem::path folder_;
  std::chrono::duration<double> interval_;
  std::mutex mutex_;  ///< Restarts may run side by side.
  std::map<std::string, LastSave> fits_;
};

}  // namespace detail

inline constexpr double default_checkpoint_seconds = 60;

/// For Strategy::checkpoints: saves each fit in this folder every so many seconds and when it ends,
/// and resumes from what the folder holds.
inline std::shared_ptr<Checkpoints> checkpoints_in(const std::filesystem::path& folder,
                                                   double seconds = default_checkpoint_seconds) {
  return std::make_shared<detail::CheckpointFolder>(folder, seconds);
}

}  // namespace btd
