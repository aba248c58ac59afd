// Kinds of memory and streams.
#include <nanobind/stl/string.h>

#include <offhand/memory.hpp>
#include <sstream>

#include "objects.hpp"

namespace offhand::python {
namespace {

using Place = Residency::Place;
constexpr Named<Place> places[] = {{"nowhere", Place::nowhere},
                                   {"host", Place::host},
                                   {"device", Place::device},
                                   {"both", Place::both},
                                   {"unknown", Place::unknown}};
constexpr Named<Advice> advices[] = {{"none", Advice::none},
                                     {"read_mostly", Advice::read_mostly},
                                     {"prefer_host", Advice::prefer_host},
                                     {"prefer_device", Advice::prefer_device}};

nb::tuple residency_of(const AnyArray& array) {
  const Residency found = unlocked([&] { return residency(array); });
  nb::list ranges;
  for (const auto& [begin, end, place] : found.ranges)
    ranges.append(nb::make_tuple(begin, end, name_in(places, place)));
  std::ostringstream text;
  text << found;
  return nb::make_tuple(found.host_bytes, found.device_bytes, found.page_bytes, found.eager, ranges,
                        text.str());
}

}  // namespace

void bind_placing(nb::module_& module) {
  module.def("memory_of", [](const AnyArray& array) { return name_in(memories, array.memory()); });
  module.def("residency", residency_of);
  module.def("prefetch", prefetch, WithoutGil());
  module.def("advise", [](const AnyArray& array, nb::handle name) {
    const Advice advice = find_name(advices, name)->second;
    unlocked([&] { advise(array, advice); });
  });
  module.def("open_stream", [] { return capsule_owning(std::make_shared<Stream>()); });
}

}  // namespace offhand::python
