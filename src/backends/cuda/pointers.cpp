#include "backends/cuda/pointers.hpp"

#include <fmt/format.h>

#include <iterator>

#include "backends/cuda/driver.hpp"

namespace offhand::backends::cuda {
namespace {

/// All stay zero for an address that the driver does not know.
struct Facts {
  unsigned memory_type = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  unsigned is_one_allocation = 0;
  Address range_start = 0;
  std::size_t range_bytes = 0;

  bool is_on_card() const { return memory_type == device_memory_type || is_managed != 0; }
};

Facts facts_of(Address address) {
  using enum PointerAttribute;
  Facts facts;
  PointerAttribute wanted[] = {memory_type, is_managed, ordinal, is_one_allocation, range_start, range_bytes};
  void* places[] = {&facts.memory_type,       &facts.is_managed,  &facts.ordinal,
                    &facts.is_one_allocation, &facts.range_start, &facts.range_bytes};
  driver().cuPointerGetAttributes(std::size(wanted), wanted, places, address);
  return facts;
}

}  // namespace

std::string unfit_memory(runtime::Region region, int ordinal) {
  const Facts first = facts_of(region.address);
  if (!first.is_on_card()) return "host memory, or were freed; copy host data to the card instead";
  if (first.is_managed == 0 && first.ordinal != ordinal) return fmt::format("on cuda:{}", first.ordinal);
  // Memory that is mapped piece by piece may rightly run on into the next range.
  const Address end = region.address + region.bytes;
  const Address range_end = first.range_start + first.range_bytes;
  if (end <= range_end || (first.is_one_allocation == 0 && facts_of(end - 1).is_on_card())) return "";
  return fmt::format("more than the {} that their allocation has from there", range_end - region.address);
}

}  // namespace offhand::backends::cuda
