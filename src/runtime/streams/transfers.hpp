// Transfers of arrays' elements, which `stats()` counts and the log shows.
#pragma once

#include "runtime/device/device.hpp"

namespace offhand::runtime {

void send(Device& device, Region to, const void* from);
void fetch(Device& device, void* to, Region from);
/// The same with pinned memory, and no waiting.
void send(Device& device, Region to, Region pinned);
void fetch(Device& device, Region pinned, Region from);

}  // namespace offhand::runtime
