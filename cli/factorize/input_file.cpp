#include "factorize/input_file.hpp"

#include "btd/io/text_lines.hpp"
#include "btd/mpi/share.hpp"
#include "processes.hpp"
#include "signals.hpp"
#include "usage_error.hpp"

namespace btd::cli {

InputFile::InputFile(const std::filesystem::path& path, const ReadOptions& options) {
  if (detail::lower_case(path.extension().string()) == ".npy" && options.variable.empty()) {
    shape = npy_.emplace(path).shape();

    names.resize(shape.order());
    return;
  }
  if (team())
    throw UsageError("several processes can share only a .npy file, not '" + path.string() +
                     "': convert it, or run one process");
  DataFile file = read_data_file(path, options);
  shape = shape_of(file.values);
  names = std::move(file.names);
  row_heading = std::move(file.row_heading);
  loaded_ = std::move(file.values);
}

InputValues InputFile::take_values(int split_mode) {
  const auto adopt = []<class Values>(Values& values) -> InputValues {
    if constexpr (requires { values.view(); }) {
      return as_stored(std::move(values));
    } else {
      return std::move(values);
    }
  };
  if (!npy_) return std::visit(adopt, loaded_);
  const auto read_own_slab = [&] {
    const mpi::Share own = mpi::share_of(shape[split_mode], team()->rank(), team()->size());
    return npy_->read_slab(split_mode, own.first, own.count);
  };
  report_lost_mappings();
  StoredNpy stored = team() ? read_own_slab() : npy_->map();
  return std::visit(adopt, stored);
}

}  // namespace btd::cli
