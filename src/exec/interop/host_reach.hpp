// How the host gets at a view's elements, for copies and open views alike.
#pragma once

#include "exec/internal.hpp"
#include "runtime/memory/span.hpp"

namespace offhand::exec {

runtime::Span bytes_of(const graph::View& view);
/// The bytes of a stored view, from its lowest to its highest.
runtime::Region region_of(const graph::View& view);
/// Whether the host can use the elements where they lie, though the device is not the host. Without
/// concurrent access, any kernel that starts meanwhile would make a touch of managed memory fatal, so that is
/// copied.
bool host_reaches(const graph::Node& node);
/// Whether it is in the device's memory, has not failed, and can be written only by the library.
bool is_plain(const graph::Node& node);
/// Computes and waits for a view, and raises its faults.
void finish(DeviceLock& lock, const graph::View& view, bool writes = false);
/// The same before a transfer to the host, to which it may leave a brief wait.
void finish_for_fetch(DeviceLock& lock, const graph::View& view);
/// A row-major view that the host reaches, until `close_in_place`.
std::byte* open_in_place(const graph::View& view, bool writes);
void close_in_place(const graph::View& view, bool writes);
/// Copies between a strided view that the host reaches and its elements in row-major order.
void exchange_strided(const graph::View& view, std::byte* packed, bool writes);

}  // namespace offhand::exec
