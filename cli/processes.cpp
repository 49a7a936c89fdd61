#include "processes.hpp"

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "text.hpp"
#include "usage_error.hpp"

#ifdef BTD_WITH_MPI
#include "btd/mpi/communicator.hpp"
#endif

namespace btd::cli {
namespace {

std::shared_ptr<const detail::Team> joined_team;

/// Starting MPI takes a third of a second, so a run on its own asks the environment instead.
bool is_one_of_several() {
  for (const char* const variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* const size = std::getenv(variable)) return std::string_view(size) != "1";
  }
  return false;
}

void print_cause(const Ending& ending) { std::cerr << "btd: " + printable(ending.cause) + '\n'; }

#ifdef BTD_WITH_MPI

/// Apart from the fit's exchanges, in which other processes may still be waiting.
MPI_Comm farewells = MPI_COMM_NULL;

void start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_dup(MPI_COMM_WORLD, &farewells);
  joined_team = std::make_shared<detail::Communicator>(MPI_COMM_WORLD);
  if (!is_first_process()) std::cout.setstate(std::ios::failbit);
}

bool completes_within(MPI_Request& request, std::chrono::milliseconds time) {
  int done = 0;
  for (; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0 && time.count() > 0; --time) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return done != 0;
}

/// Tells the later processes of this failure, and returns whether no earlier one tells of its own.
bool is_first_to_fail(MPI_Request& everyone) {
  for (int later = team()->rank() + 1; later < team()->size(); ++later) {
    MPI_Request notice = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_CHAR, later, 0, farewells, &notice);
    MPI_Request_free(&notice);
  }
  if (completes_within(everyone, std::chrono::seconds(1))) return false;
  int told = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, farewells, &told, MPI_STATUS_IGNORE);
  return told == 0;
}

int leave_together(const Ending& ending) {
  // The first process that failed, and its status.
  std::array<int, 2> first{ending.status != 0 ? team()->rank() : team()->size(), ending.status};
  MPI_Request everyone = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, first.data(), 1, MPI_2INT, MPI_MINLOC, farewells, &everyone);
  // Those that do not come are waiting for this process in the fit.
  if (ending.status != 0 && !completes_within(everyone, std::chrono::seconds(2)) &&
      is_first_to_fail(everyone)) {
    print_cause(ending);
    MPI_Abort(MPI_COMM_WORLD, ending.status);
  }
  while (!completes_within(everyone, std::chrono::seconds(1))) {
  }
  if (first[0] == team()->rank()) print_cause(ending);
  std::cout.flush();
  MPI_Finalize();
  return first[1];
}

#else

void start_mpi() {
  throw UsageError("this btd was built without MPI, so it cannot run as several processes");
}

int leave_together(const Ending& ending) { return ending.status; }

#endif

}  // namespace

void join_processes() {
  if (is_one_of_several()) start_mpi();
}

const std::shared_ptr<const detail::Team>& team() { return joined_team; }

int leave_processes(const Ending& ending) {
  if (team()) return leave_together(ending);
  if (ending.status != 0) print_cause(ending);
  return ending.status;
}

}  // namespace btd::cli
