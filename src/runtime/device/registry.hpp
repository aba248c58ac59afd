// The process's devices, which it takes through `fork` together.
#pragma once

#include <vector>

#include "runtime/device/device.hpp"

namespace offhand::runtime {

/// The devices of one kind.
struct Surveyed {
  const Provider* provider;
  Survey survey;
  std::vector<Device*> devices;
};

const Surveyed& survey_once(const Provider& provider);
/// Those that have been found so far.
std::vector<Device*> known_devices();
/// Makes a fork wait for the devices before it runs the handlers of the libraries that are loaded by now.
void hold_devices_first_at_fork();

/// If it is set, a `fork` calls it before it takes any lock.
inline constinit std::atomic<void (*)()> work_before_fork = nullptr;

}  // namespace offhand::runtime
