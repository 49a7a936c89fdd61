#pragma once

#include "btd/io/descriptor.hpp"
#include "output_settings.hpp"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace btd::cli {

/// The `--out` folder, which holds one run's results whole or not at all.
///
/// Files are written to a hidden subfolder and moved into place by `commit`. summary.json lists
/// them, which is how the next run tells the results it replaces from the user's own files.
/// Without a commit, the destructor leaves everything as it was found.
class OutputFolder {
 public:
  /// Whether a file of this name would pass for one of the command's results.
  using NameTest = std::function<bool(const std::string&)>;

  /// Creates and locks the folder. Throws UsageError if it cannot be written, if another run
  /// holds it, or if the results would displace one of `inputs` or any file that btd did not write.
  OutputFolder(std::filesystem::path folder, std::vector<std::filesystem::path> inputs,
               NameTest is_result);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  void write(const std::string& name, const std::function<void(std::ostream&)>& contents);

  /// Writes summary.json, adding the format version and the list of files, and replaces the earlier
  /// run's results.
  void commit(const nlohmann::ordered_json& outcome);

 private:
  void claim();
  void clean_up() noexcept;
  /// The earlier run's files, summary.json first. Throws if anything else is in the way.
  [[nodiscard]] std::vector<std::string> files_to_replace() const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> inputs_;
  NameTest is_result_;
  std::vector<std::filesystem::path> created_folders_;  ///< Innermost first.
  std::optional<detail::Descriptor> lock_;
  std::filesystem::path staging_;  ///< Empty until the lock is ours.
  std::vector<std::string> written_;
};

/// Tells the user where the results are, after some lists of sentences.
void announce_results(const OutputSettings& output,
                      std::initializer_list<std::vector<std::string>> remarks);

}  // namespace btd::cli
