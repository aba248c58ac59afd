#include "devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "backends/selection.hpp"
#include "health/advice.hpp"
#include "offhand/device.hpp"
#include "offhand/errors.hpp"
#include "runtime/memory/allocator.hpp"
#include "runtime/memory/memory_report.hpp"

namespace offhand::cli {
namespace {

using Json = nlohmann::ordered_json;
using runtime::MemoryReport;

struct Found {
  std::string kind;
  std::string name;
  std::string model;
  MemoryReport memory;
  std::vector<std::pair<DType, runtime::Support>> types;
};

struct Missing {
  std::string name;
  std::string why;
};

struct Machine {
  std::vector<Found> devices;
  std::vector<Missing> missing;

  /// The same card through another back end, or null.
  const Found* twin_of(const Found& device) const {
    const auto twin = std::ranges::find_if(devices, [&](const Found& other) {
      return other.kind != device.kind && !other.memory.uuid.empty() &&
             other.memory.uuid == device.memory.uuid;
    });
    return twin == devices.end() ? nullptr : &*twin;
  }
};

MemoryReport report_of(const runtime::Provider& provider, int ordinal) {
  if (provider.report_memory != nullptr) return provider.report_memory(ordinal);
  const std::unique_ptr<runtime::Backend> backend = provider.open(ordinal);
  return {.total_bytes = backend->total_bytes(),
          .shares_host_memory = backend->shares_host_memory(),
          .abilities = backend->abilities()};
}

std::vector<std::pair<DType, runtime::Support>> types_of(const runtime::Provider& provider, int ordinal) {
  std::vector<std::pair<DType, runtime::Support>> types;
  for (int code = 0; code < detail::dtype_count; ++code) {
    const auto type = static_cast<DType>(code);
    types.emplace_back(type, provider.support(ordinal, type));
  }
  return types;
}

Machine look() {
  Machine machine;
  const auto inventory = diagnose::Inventory::take();
  for (const runtime::Provider& provider : backends::providers()) {
    const runtime::Survey survey = provider.survey();
    if (survey.models.empty())
      machine.missing.push_back(
          {provider.kind, diagnose::fitted_problem(inventory, provider.kind, survey.problem)});
    for (int ordinal = 0; ordinal < std::ssize(survey.models); ++ordinal) {
      const std::string name =
          provider.numbered ? fmt::format("{}:{}", provider.kind, ordinal) : provider.kind;
      try {
        machine.devices.push_back({provider.kind, name, survey.models[ordinal], report_of(provider, ordinal),
                                   types_of(provider, ordinal)});
      } catch (const DeviceError& error) {
        machine.missing.push_back({name, error.what()});
      }
    }
  }
  return machine;
}

/// What each side may do with a kind of memory, and when. Empty if the device lacks it.
struct Access {
  const char* host = nullptr;
  const char* device = nullptr;
};

constexpr Memory all_kinds[] = {Memory::device, Memory::pinned, Memory::managed, Memory::paged};

Access access_to(Memory kind, const MemoryReport& memory) {
  const runtime::Abilities& can = memory.abilities;
  constexpr const char* in_place = "uses it in place, once the kernels that use those elements have ended";
  if (memory.shares_host_memory) {
    if (kind == Memory::managed) return {};
    return {"uses it in place, once all kernels have ended",
            kind == Memory::paged ? "uses the same memory, of which a page exists once it is touched"
                                  : "uses the same memory"};
  }
  switch (kind) {
    case Memory::device:
      return {"gets a copy of what it views, once the kernels that write that have ended",
              "uses it at full speed"};
    case Memory::pinned: return can.pinned ? Access{in_place, "uses it in place, across the bus"} : Access{};
    case Memory::managed:
      if (!can.managed) return {};
      if (can.concurrent_managed)
        return {in_place, "uses it in place; the driver moves each page when it is touched"};
      return {"gets a copy of what it views, since any launched kernel bars it from all managed memory",
              "gets all of it from the driver when a kernel starts"};
    case Memory::paged:
      return {"gets the pages that it views, once the kernels that use those pages have ended",
              can.reserves ? "gets the pages that a kernel touches, and takes memory only for those"
                           : "gets the pages that a kernel touches, but allocation is eager"};
  }
  return {};
}

bool limits_reservations(const MemoryReport& memory) {
  return memory.abilities.reserves && memory.largest_reservation != SIZE_MAX;
}

using Flags = std::initializer_list<const char*>;

bool has_all(const MemoryReport::Type& type, Flags flags) {
  return std::ranges::all_of(flags,
                             [&](const char* flag) { return std::ranges::count(type.flags, flag) > 0; });
}

/// The bytes of the heaps that have a type with these flags.
std::size_t bytes_with(const MemoryReport& vulkan, Flags flags) {
  std::vector<bool> counted(vulkan.heaps.size());
  std::size_t bytes = 0;
  for (const MemoryReport::Type& type : vulkan.types) {
    if (!has_all(type, flags) || counted[type.heap]) continue;
    counted[type.heap] = true;
    bytes += vulkan.heaps[type.heap].bytes;
  }
  return bytes;
}

std::size_t reachable_vram(const MemoryReport& vulkan) {
  return bytes_with(vulkan, {"DEVICE_LOCAL", "HOST_VISIBLE"});
}

std::string types_with(const MemoryReport& vulkan, Flags flags) {
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < vulkan.types.size(); ++number) {
    if (has_all(vulkan.types[number], flags)) numbers.push_back(number);
  }
  if (numbers.empty()) return fmt::format("{}: no type", fmt::join(flags.begin(), flags.end(), " + "));
  return fmt::format("{}: type {}, {}", fmt::join(flags.begin(), flags.end(), " + "),
                     fmt::join(numbers, ", "), runtime::brief_size_text(bytes_with(vulkan, flags)));
}

/// The nearest thing to a CUDA attribute on the same card under Vulkan.
std::string vulkan_match(std::string_view attribute, const MemoryReport& vulkan) {
  const auto feature = [&](std::string_view name) {
    const auto found = std::ranges::find(vulkan.attributes, name, &MemoryReport::Attribute::name);
    return fmt::format("{} {}", name, found->value);
  };
  if (attribute == "integrated") return feature("integratedGpu");
  if (attribute == "virtualMemoryManagementSupported") return feature("sparseResidencyBuffer");
  if (attribute == "canMapHostMemory")
    return types_with(vulkan, {"HOST_VISIBLE", "HOST_COHERENT", "HOST_CACHED"});
  if (attribute == "directManagedMemAccessFromHost")
    return types_with(vulkan, {"DEVICE_LOCAL", "HOST_VISIBLE"});
  if (attribute == "memoryPoolsSupported") return "none: a program pools its own";
  return attribute.starts_with("pageable") ? "none: kernels reach only buffers"
                                           : "none: nothing moves when touched";
}

const MemoryReport* vulkan_twin(const Machine& machine, const Found& device) {
  const Found* twin = machine.twin_of(device);
  return twin != nullptr && twin->kind == "vulkan" ? &twin->memory : nullptr;
}

void print_types(const Found& device) {
  const auto names_with = [&](runtime::Support wanted) {
    std::vector<const char*> names;
    for (const auto& [type, support] : device.types) {
      if (support == wanted) names.push_back(detail::name_of(type));
    }
    return fmt::to_string(fmt::join(names, ", "));
  };
  const std::string emulated = names_with(runtime::Support::emulated);
  const std::string absent = names_with(runtime::Support::absent);
  fmt::print("  {:8} ", "types");
  if (!emulated.empty()) fmt::print("Emulated, so exact but slow: {}. ", emulated);
  if (!absent.empty()) fmt::print("Absent: {}. ", absent);
  fmt::print("{} are native.\n", emulated.empty() && absent.empty() ? "All" : "The others");
}

void print_device(const Machine& machine, const Found& device) {
  const MemoryReport& memory = device.memory;
  fmt::print("{}  {}", device.name, device.model);
  if (memory.total_bytes != SIZE_MAX) fmt::print(", {}", runtime::brief_size_text(memory.total_bytes));
  if (const Found* twin = machine.twin_of(device)) fmt::print(", the same card as {}", twin->name);
  fmt::print("\n");
  print_types(device);
  for (const Memory kind : all_kinds) {
    const auto [host, own] = access_to(kind, memory);
    if (host == nullptr) {
      fmt::print("  {:8} none; the nearest kind is paged\n", runtime::name_of(kind));
    } else {
      fmt::print("  {:8} The host {}.\n  {:8} The device {}.\n", runtime::name_of(kind), host, "", own);
    }
  }
  if (limits_reservations(memory)) {
    fmt::print("  {:8} For an array over {}, allocation is eager.\n", "",
               runtime::brief_size_text(memory.largest_reservation));
  }

  const MemoryReport* vulkan = vulkan_twin(machine, device);
  if (vulkan != nullptr) fmt::print("  {:42}{}\n", "In CUDA", "In Vulkan");
  for (const auto& [name, value] : memory.attributes)
    fmt::print("  {:39}{}{}\n", name, value, vulkan != nullptr ? "  " + vulkan_match(name, *vulkan) : "");
  for (std::size_t heap = 0; heap < memory.heaps.size(); ++heap) {
    fmt::print("  heap {}, {}", heap, runtime::brief_size_text(memory.heaps[heap].bytes));
    for (const std::string& flag : memory.heaps[heap].flags) fmt::print(", {}", flag);
    for (std::size_t type = 0; type < memory.types.size(); ++type) {
      const std::vector<std::string>& flags = memory.types[type].flags;
      if (memory.types[type].heap == heap)
        fmt::print("\n    type {}: {}{}", type, fmt::join(flags, " + "), flags.empty() ? "no flags" : "");
    }
    fmt::print("\n");
  }
  if (!memory.heaps.empty())
    fmt::print("  The host can reach {} of the device's own memory.\n",
               runtime::brief_size_text(reachable_vram(memory)));
  fmt::print("\n");
}

Json json_of(const Machine& machine, const Found& device) {
  const MemoryReport& memory = device.memory;
  const Found* twin = machine.twin_of(device);
  Json json = {{"name", device.name},
               {"model", device.model},
               {"bytes", memory.total_bytes != SIZE_MAX ? Json(memory.total_bytes) : Json()},
               {"uuid", memory.uuid.empty() ? Json() : Json(memory.uuid)},
               {"same_card_as", twin != nullptr ? Json(twin->name) : Json()},
               {"attributes", Json::object()}};
  for (const auto& [name, value] : memory.attributes) json["attributes"][name] = value;
  for (const auto& [type, support] : device.types)
    json["dtypes"][detail::name_of(type)] = runtime::support_name(support);
  for (const Memory kind : all_kinds) {
    const auto [host, own] = access_to(kind, memory);
    json["memory"][runtime::name_of(kind)] = host != nullptr
                                                 ? Json{{"available", true}, {"host", host}, {"device", own}}
                                                 : Json{{"available", false}, {"nearest", "paged"}};
  }
  json["memory"]["paged"]["eager"] = !memory.shares_host_memory && !memory.abilities.reserves;
  if (limits_reservations(memory)) json["memory"]["paged"]["eager_over_bytes"] = memory.largest_reservation;
  if (const MemoryReport* vulkan = vulkan_twin(machine, device)) {
    for (const auto& [name, value] : memory.attributes)
      json["vulkan_matches"][name] = vulkan_match(name, *vulkan);
  }
  for (const auto& [bytes, flags] : memory.heaps)
    json["heaps"].push_back({{"bytes", bytes}, {"flags", flags}});
  for (const auto& [heap, flags] : memory.types) json["types"].push_back({{"heap", heap}, {"flags", flags}});
  if (!memory.heaps.empty()) json["host_visible_device_bytes"] = reachable_vram(memory);
  return json;
}

void print_json(const Machine& machine) {
  Json json = {{"devices", Json::array()}, {"unavailable", Json::array()}};
  for (const Found& device : machine.devices) json["devices"].push_back(json_of(machine, device));
  for (const auto& [name, why] : machine.missing)
    json["unavailable"].push_back({{"name", name}, {"reason", why}});
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_text(const Machine& machine) {
  for (const Found& device : machine.devices) print_device(machine, device);
  for (const auto& [name, why] : machine.missing) fmt::print("{} is unavailable: {}\n", name, why);
}

}  // namespace

Command devices_command() {
  const auto as_json = std::make_shared<bool>(false);
  return {"devices",
          "List the devices, their types, and what each kind of their memory allows",
          {{"--json", "Print JSON", as_json.get()}},
          [as_json] {
            (*as_json ? print_json : print_text)(look());
            return nothing_found;
          }};
}

}  // namespace offhand::cli
