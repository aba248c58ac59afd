#include <atomic>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "offhand/device.hpp"
#include "team.hpp"

namespace offhand::mpi {
namespace {

int rank_on_node(detail::Team& team) {
  MPI_Comm node = MPI_COMM_NULL;
  team.check(MPI_Comm_split_type(team.communicator(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  int rank = 0;
  MPI_Comm_rank(node, &rank);
  MPI_Comm_free(&node);
  return rank;
}

/// Deals the GPUs of the default device's kind to the node's ranks, unless the user has named one.
void take_local_gpu(int rank) {
  const Device first = default_device();
  const char* setting = std::getenv("OFFHAND_DEVICE");
  if (!first.name().ends_with(":0") || (setting != nullptr && setting == first.name())) return;
  const std::string_view kind(first.name().data(), first.name().size() - 1);
  std::vector<Device> gpus = devices();
  // Vulkan also lists integrated GPUs and software ones, which would hold every rank back.
  std::erase_if(gpus, [&](const Device& device) {
    return !device.name().starts_with(kind) || (kind == "vulkan:" && device.model() != first.model());
  });
  set_default_device(gpus[rank % gpus.size()]);
}

}  // namespace

Communicator::Communicator(MPI_Comm communicator) : team_(std::make_shared<detail::Team>(communicator)) {
  static std::atomic_flag has_gpu;
  const int rank = rank_on_node(*team_);
  team_->together("Communicator", [&] {
    if (!has_gpu.test_and_set()) take_local_gpu(rank);
  });
}

int Communicator::rank() const { return team_->rank(); }

int Communicator::size() const { return team_->size(); }

void Communicator::sync() const { team_->agree("sync"); }

void Communicator::run_erased(detail::Callback<void()> function) const { team_->together("run", function); }

}  // namespace offhand::mpi
