#include "runtime/device/registry.hpp"
#include <pthread.h>

#include <algorithm>
#include <list>

namespace offhand::runtime {
namespace {

struct Registry {
  std::list<Surveyed> surveyed;
  std::vector<Device*> devices;
};

// A thread may take this lock while it holds a device's, but never the other way round.
constinit std::mutex registry_mutex;

/// Call with the lock held. Never destroyed, so that arrays may outlive `main`.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

/// Takes the registry's lock and every device's, or else takes none and returns a device that is busy.
Device* try_lock_everything() {
  registry_mutex.lock();
  const std::vector<Device*>& devices = registry().devices;
  const auto busy = std::ranges::find_if(devices, [](Device* device) { return !device->mutex().try_lock(); });
  if (busy == devices.end()) return nullptr;
  std::for_each(devices.begin(), busy, [](Device* device) { device->mutex().unlock(); });
  Device* device = *busy;
  registry_mutex.unlock();
  return device;
}

/// The handlers may be registered more than once, and only the outermost pair acts.
constinit thread_local int fork_depth = 0;

void before_fork() {
  if (fork_depth++ > 0) return;
  if (void (*const work)() = work_before_fork) work();
  // Other threads take these locks in any order, so wait for one only while holding no other.
  std::unique_lock<std::recursive_mutex> awaited;
  while (Device* busy = try_lock_everything()) {
    awaited = {};
    awaited = std::unique_lock(busy->mutex());
  }
  for (Device* device : registry().devices) device->before_fork();
}

template <void (Device::*step)()>
void after_fork() {
  if (--fork_depth > 0) return;
  for (Device* device : registry().devices) (device->*step)();
  registry_mutex.unlock();
}

int add_fork_handlers() {
  return pthread_atfork(before_fork, after_fork<&Device::after_fork_in_parent>,
                        after_fork<&Device::after_fork_in_child>);
}

[[maybe_unused]] const int fork_handlers = add_fork_handlers();

}  // namespace

const Surveyed& survey_once(const Provider& provider) {
  const std::lock_guard lock(registry_mutex);
  for (const Surveyed& kind : registry().surveyed) {
    if (kind.provider == &provider) return kind;
  }
  Surveyed& kind = registry().surveyed.emplace_back(Surveyed{&provider, provider.survey(), {}});
  for (const std::string& model : kind.survey.models) {
    kind.devices.push_back(new Device(provider, static_cast<int>(kind.devices.size()), model));
    registry().devices.push_back(kind.devices.back());
  }
  return kind;
}

// The handlers that were added last run first.
void hold_devices_first_at_fork() { add_fork_handlers(); }

Device& Device::current() {
  Device* latest = this;
  while (Device* next = latest->successor_.load()) latest = next;
  if (!latest->was_reset()) return *latest;
  const std::lock_guard lock(registry_mutex);
  if (latest->successor_ == nullptr) {
    Device* fresh = registry().devices.emplace_back(new Device(provider_, ordinal_, model_));
    fresh->original_ = original_;
    latest->successor_ = fresh;
  }
  return *latest->successor_;
}

std::vector<Device*> known_devices() {
  const std::lock_guard lock(registry_mutex);
  return registry().devices;
}

}  // namespace offhand::runtime
