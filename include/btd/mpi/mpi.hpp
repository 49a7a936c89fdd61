#pragma once

// One fit on several processes, each with a slab of the data. Link with MPI. Not part of btd.hpp.

#include <mpi.h>

#include <memory>
#include <optional>

#include "btd/btd.hpp"
#include "btd/mpi/communicator.hpp"
#include "btd/mpi/gather.hpp"
#include "btd/mpi/share.hpp"
#include "btd/mpi/shared_task.hpp"

namespace btd::mpi {

/// This process's dense data or Objective, as its slab of the whole. The slabs lie along `mode` in
/// the order of the processes, and may differ in size. Every process passes the result to
/// `factorize` with the same arguments, and gets the model of its own slab.
template <Input Data>
ObjectiveFor<Data> slab(const Data& own, int mode, MPI_Comm processes = MPI_COMM_WORLD) {
  return detail::as_slab(Objective(own), mode, std::make_shared<detail::Communicator>(processes));
}

/// The model of the whole data, on the first process; nothing on the others. All must call it.
template <Model M, int Order>
std::optional<M> gather(const M& own, const Objective<typename M::Scalar, Order>& Y) {
  if (Y.entries().slab.team == nullptr) return own;
  return detail::whole_model(own, Y.entries());
}

using Traffic = detail::Traffic;

/// What this process has put into exchanges for this data so far.
template <Real S, int Order>
Traffic traffic(const Objective<S, Order>& Y) {
  const detail::Team* const team = Y.entries().slab.team;
  return team != nullptr ? team->traffic() : Traffic{};
}

}  // namespace btd::mpi
