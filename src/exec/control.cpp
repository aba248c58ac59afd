// Starting, awaiting and describing work.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "exec/internal.hpp"
#include "exec/library_calls.hpp"
#include "plan/plan.hpp"
#include "support/log.hpp"

namespace offhand::exec {
namespace {

/// Calls `work` with the views' nodes, one device at a time.
template <class Work>
void for_each_device(std::span<const graph::View> views, Work work) {
  std::vector<graph::Node*> nodes(views.size());
  std::ranges::transform(views, nodes.begin(), [](const graph::View& view) { return view.node.get(); });
  for (auto first = nodes.begin(); first != nodes.end();) {
    runtime::Device* device = (*first)->device;
    const auto is_there = [device](const graph::Node* node) { return node->device == device; };
    const auto last = std::all_of(first, nodes.end(), is_there)
                          ? nodes.end()
                          : std::stable_partition(first, nodes.end(), is_there);
    Session session(*device);
    work(session, std::span<graph::Node* const>(first, last));
    first = last;
  }
}

void report_unraised(FaultLedger& faults) {
  constexpr int most_reported = 8;
  int count = 0;
  for (const std::shared_ptr<Fault>& fault : faults.unraised()) {
    fault->raised = true;
    if (fault->process == getpid() && fault->told.empty() && ++count <= most_reported)
      warn("a kernel failed, and no read or sync() raised it: " + fault->message);
  }
  if (count > most_reported) warn(fmt::format("so did {} more", count - most_reported));
}

}  // namespace

void report_leftovers() {
  for (runtime::Device* device : runtime::known_devices()) {
    // A thread that is still inside the library must not hold up the exit.
    const std::unique_lock lock(device->mutex(), std::try_to_lock);
    if (!lock || !device->is_open()) continue;
    try {
      const Session session(*device);
      if (session->abandoned) continue;
      session->prints.drain();
      report_unraised(session->faults);
    } catch (const std::exception& error) {
      warn(fmt::format("could not collect what the last kernels on {} reported: {}", device->name(),
                       error.what()));
    }
  }
}

void report_at_exit(runtime::Device& device) {
  if (std::exchange(Session(device)->reports_at_exit, true)) return;
  // Handlers run last to first, so the device is opened first: its driver must still be up for ours.
  device.backend();
  std::atexit(report_leftovers);
}

void evaluate(std::span<const graph::View> views) {
  for_each_device(views, [](Session& session, std::span<graph::Node* const> nodes) {
    for (graph::Node* node : nodes) graph::observe(*node);
    session->store(nodes);
    session->release_if_grown();
  });
}

void synchronize() {
  std::shared_ptr<Fault> first;
  runtime::Device* failed = nullptr;
  for (runtime::Device* device : runtime::known_devices()) {
    Session session(*device);
    if (!device->is_open() || device->was_reset()) continue;
    session.wait();
    session->prints.drain();
    const std::vector<std::shared_ptr<Fault>>& unraised = session->faults.unraised();
    const auto due = std::ranges::find_if(unraised, &Fault::is_due_at_sync);
    if (first || due == unraised.end()) continue;
    first = *due;
    failed = device;
  }
  if (!first) return;
  const Session session(*failed);
  first->raise();
}

std::string describe(std::span<const graph::View> views) {
  std::string text;
  int count = 0;
  for_each_device(views, [&](Session& session, std::span<graph::Node* const> nodes) {
    graph::Snapshot snapshot;
    snapshot.take(nodes);
    const ir::Target target = session->device.backend().target();
    for (const lower::Group& group : planning::make_groups(snapshot, target)) {
      const lower::Program program = program_for(session->device, snapshot, group);
      if (const char* library = library_name(program)) {
        text += fmt::format("kernel {}: {} on {}, {}\n", ++count, library, session->device.name(),
                            planning::describe(snapshot, group));
      }
      const std::vector<lower::Launch>& launches = program.launches;
      for (const lower::Launch& launch : launches) {
        text += fmt::format("kernel {}: {} on {}, {}\n", ++count, launch.kernel.name, session->device.name(),
                            &launch == launches.data() ? planning::describe(snapshot, group)
                                                       : "going on from the one before");
      }
    }
  });
  return count > 0 ? text : "nothing to run: the values are stored\n";
}

}  // namespace offhand::exec
