#pragma once

#include <mpi.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "btd/core/team.hpp"

namespace btd::detail {

/// A Team on an MPI communicator. This is the only file that calls MPI. It makes collective calls
/// alone, so it cannot intercept the program's own messages.
class Communicator final : public Team {
 public:
  explicit Communicator(MPI_Comm processes) : processes_(processes) {
    int initialized = 0;
    MPI_Initialized(&initialized);
    if (initialized == 0) refuse("MPI is not running: call MPI_Init_thread first");
    MPI_Comm_rank(processes, &rank_);
    MPI_Comm_size(processes, &size_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(processes, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &on_this_machine_);
    MPI_Comm_free(&machine);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int on_this_machine() const override { return on_this_machine_; }
  [[nodiscard]] Traffic traffic() const override { return traffic_; }

  void add(std::span<double> values) const override { reduce(values, MPI_SUM); }
  void add(std::span<float> values) const override { reduce(values, MPI_SUM); }

  [[nodiscard]] double largest(double value) const override {
    reduce(std::span(&value, 1), MPI_MAX);
    return value;
  }

  [[nodiscard]] std::vector<double> gather(std::span<const double> values,
                                           Onto onto) const override {
    return gathered(values, onto);
  }
  [[nodiscard]] std::vector<float> gather(std::span<const float> values, Onto onto) const override {
    return gathered(values, onto);
  }

  void refuse_together(const std::string& cause) const override {
    const auto first = static_cast<int>(-largest(cause.empty() ? -size_ : -rank_));
    if (first == size_) return;
    std::string message = cause;
    message.resize(
        static_cast<std::size_t>(largest(rank_ == first ? static_cast<double>(cause.size()) : 0)));
    MPI_Bcast(message.data(), static_cast<int>(message.size()), MPI_CHAR, first, processes_);
    throw InvalidArgument(message);
  }

 private:
  static constexpr Index longest_message = std::numeric_limits<int>::max();

  template <Real S>
  static MPI_Datatype type_of() {
    return std::is_same_v<S, float> ? MPI_FLOAT : MPI_DOUBLE;
  }

  void count(std::size_t bytes) const {
    traffic_.bytes += static_cast<Index>(bytes);
    ++traffic_.exchanges;
  }

  template <Real S>
  void reduce(std::span<S> values, MPI_Op operation) const {
    while (!values.empty()) {
      const std::span<S> part = values.first(std::min<std::size_t>(values.size(), longest_message));
      MPI_Allreduce(MPI_IN_PLACE, part.data(), static_cast<int>(part.size()), type_of<S>(),
                    operation, processes_);
      count(part.size_bytes());
      values = values.subspan(part.size());
    }
  }

  template <Real S>
  [[nodiscard]] std::vector<S> gathered(std::span<const S> values, Onto onto) const {
    std::vector<std::int64_t> lengths(static_cast<std::size_t>(size_));
    const std::int64_t own = std::ssize(values);
    MPI_Allgather(&own, 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T, processes_);
    count(sizeof(own));
    const std::int64_t length = std::reduce(lengths.begin(), lengths.end());
    if (length > longest_message)
      refuse("cannot gather ", length, " numbers on one process: the limit is ", longest_message);

    const std::vector<int> counts(lengths.begin(), lengths.end());
    std::vector<int> starts(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    std::vector<S> all(onto == Onto::all || rank_ == 0 ? static_cast<std::size_t>(length) : 0);
    if (onto == Onto::all) {
      MPI_Allgatherv(values.data(), static_cast<int>(own), type_of<S>(), all.data(), counts.data(),
                     starts.data(), type_of<S>(), processes_);
    } else {
      MPI_Gatherv(values.data(), static_cast<int>(own), type_of<S>(), all.data(), counts.data(),
                  starts.data(), type_of<S>(), 0, processes_);
    }
    count(values.size_bytes());
    return all;
  }

  MPI_Comm processes_;
  int rank_ = 0;
  int size_ = 1;
  int on_this_machine_ = 1;
  mutable Traffic traffic_;
};

}  // namespace btd::detail
