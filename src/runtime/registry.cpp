// Finds the process's devices, chooses the default, and takes them through `fork`.
#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <list>

#include "runtime/device.hpp"
#include "support/log.hpp"

namespace offhand::runtime {
namespace {

struct Kind {
  const Provider* provider;
  Survey survey;
  std::vector<Device*> devices;
};

struct Registry {
  std::list<Kind> surveyed;
  std::vector<Device*> devices;
};

// A thread may take this lock while it holds a device's, but never the other way round.
constinit std::mutex registry_mutex;
constinit std::atomic<Device*> chosen_default = nullptr;

/// Call with the lock held. Never destroyed, so that arrays may outlive `main`.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

const Kind& survey_once(const Provider& provider) {
  const std::lock_guard lock(registry_mutex);
  for (const Kind& kind : registry().surveyed) {
    if (kind.provider == &provider) return kind;
  }
  Kind& kind = registry().surveyed.emplace_back(Kind{&provider, provider.survey(), {}});
  for (const std::string& model : kind.survey.models) {
    kind.devices.push_back(new Device(provider, static_cast<int>(kind.devices.size()), model));
    registry().devices.push_back(kind.devices.back());
  }
  return kind;
}

[[noreturn]] void refuse(std::string_view name, std::string_view reason) {
  throw DeviceError(fmt::format("device \"{}\" is not available: {}", name, reason));
}

const Provider& provider_of(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find(':'));
  std::string kinds;
  for (const Provider& provider : providers()) {
    if (kind == provider.kind) return provider;
    kinds += fmt::format("{}{}", kinds.empty() ? "" : ", ", provider.kind);
  }
  refuse(name, fmt::format("this build of Offhand has no back end called \"{}\", only {}", kind, kinds));
}

std::size_t ordinal_of(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos) return 0;
  std::size_t ordinal = 0;
  const auto [end, error] = std::from_chars(name.begin() + colon + 1, name.end(), ordinal);
  if (error != std::errc() || end != name.end())
    refuse(name, "a device's number, from 0, must follow the colon");
  return ordinal;
}

Device& best_device() {
  std::string passed_over;
  for (const Provider& provider : providers()) {
    if (provider.may_be_default && !provider.may_be_default()) continue;
    const Kind& kind = survey_once(provider);
    if (!kind.devices.empty() && !kind.survey.only_on_request) {
      Device& best = *kind.devices.front();
      if (!passed_over.empty()) {
        warn_once(
            "passed over",
            fmt::format("using {0}, though a GPU is present.{1} Set OFFHAND_DEVICE={0} to silence this.",
                        best.name(), passed_over));
      }
      return best;
    }
    if (kind.survey.hardware_present) {
      passed_over += fmt::format(" Cannot use {}: {}.", provider.kind, kind.survey.problem);
    }
  }
  throw DeviceError("no device is usable." + passed_over);
}

Device& configured_device() {
  const char* name = std::getenv("OFFHAND_DEVICE");
  if (name == nullptr || *name == '\0') return best_device();
  try {
    return find_device(name);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("OFFHAND_DEVICE: {}", error.what()));
  }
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

Device& find_device(std::string_view name) {
  const Provider& provider = provider_of(name);
  const std::size_t ordinal = ordinal_of(name);
  const Kind& kind = survey_once(provider);
  if (kind.devices.empty()) refuse(name, kind.survey.problem);
  if (ordinal >= kind.devices.size()) {
    refuse(name, fmt::format("the last of its kind on this machine is {}", kind.devices.back()->name()));
  }
  return *kind.devices[ordinal];
}

std::vector<Device*> all_devices() {
  std::vector<Device*> devices;
  for (const Provider& provider : providers()) {
    const Kind& kind = survey_once(provider);
    devices.insert(devices.end(), kind.devices.begin(), kind.devices.end());
  }
  return devices;
}

std::vector<Device*> known_devices() {
  const std::lock_guard lock(registry_mutex);
  return registry().devices;
}

Device& default_device() {
  Device* chosen = chosen_default.load();
  if (chosen != nullptr) return chosen->current();
  Device& configured = configured_device();
  return (chosen_default.compare_exchange_strong(chosen, &configured) ? configured : *chosen).current();
}

void set_default_device(Device& device) { chosen_default = &device; }

}  // namespace offhand::runtime
