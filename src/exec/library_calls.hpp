// The steps of a plan that a device's own library runs.
#pragma once

#include <span>

#include "lower/group.hpp"
#include "lower/program.hpp"
#include "runtime/device.hpp"

namespace offhand::exec {

/// Calls to a library or the driver if the device has one for this group, and otherwise its kernels.
lower::Program program_for(runtime::Device& device, const graph::Snapshot& snapshot,
                           const lower::Group& group);

/// What runs a program that has no kernels, or null.
const char* library_name(const lower::Program& program);

/// `regions` has one for each value.
void call_library(runtime::Device& device, const lower::LibraryProduct& product,
                  std::span<const runtime::Region> regions);
void call_copy(runtime::Device& device, const lower::PlainCopy& copy,
               std::span<const runtime::Region> regions);

}  // namespace offhand::exec
