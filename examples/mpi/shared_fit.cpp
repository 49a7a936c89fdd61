// One CP fit on several processes, each of which makes only its own slab of the data.
// Run it as: mpirun -n 2 shared_fit

#include <btd/mpi/mpi.hpp>
#include <cmath>
#include <iostream>

int main(int argc, char** argv) {
  int provided = 0;
  int process = 0;
  int processes = 1;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &process);
  MPI_Comm_size(MPI_COMM_WORLD, &processes);

  // Two rank-one terms on 20 x 30 x 400 points, of which this process holds some of the 400.
  const btd::mpi::Share share = btd::mpi::share_of(400, process, processes);
  Eigen::Tensor<double, 3> own(20, 30, share.count);
  for (int k = 0; k < share.count; ++k) {
    const double time = static_cast<double>(share.first + k) / 400;
    for (int j = 0; j < 30; ++j) {
      for (int i = 0; i < 20; ++i)
        own(i, j, k) = i * j * time + (20 - i) * (j % 7) * std::exp(-time);
    }
  }

  const auto Y = btd::mpi::slab(own, 2);
  const auto fit = btd::factorize<btd::CP>(Y, 2, btd::nonnegative);
  if (const auto model = btd::mpi::gather(fit.model, Y)) {
    std::cout << fit.summary << "mode 2 has " << model->matrix(2).rows()
              << " rows, and this process fitted " << fit.model.matrix(2).rows() << '\n';
  }
  MPI_Finalize();
  return fit.summary.relative_error < 1e-4 ? 0 : 1;
}
